/* Owns a transfer, as a stage's program would, and keeps what it delivers. */
#include "fake_url.h"

#include "part.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static bool has_room(struct transfer *transfer) {
    return !((struct fake_url *)transfer->arg)->is_full;
}

static void add_bytes(struct transfer *transfer, const char *bytes, size_t size) {
    buffer_add(&((struct fake_url *)transfer->arg)->body, bytes, size);
}

static void ended(struct transfer *transfer) {
    struct fake_url *url = transfer->arg;
    url->outcome = transfer->outcome;
    url->transfer = NULL;
    free(transfer);
}

struct fake_url *fake_url_begin(struct fake_host host, int64_t max_time) {
    static const struct transfer_owner owner = {
        .has_room = has_room, .add_bytes = add_bytes, .ended = ended};
    struct fake_url *url = arena_alloc(sizeof *url);
    url->host = host;
    url->options.max_time = max_time;
    url->options.urls.items = arena_alloc(sizeof *url->options.urls.items);
    url->options.urls.items[0] = format("http://%s/page", fake_network_add(&url->host));
    url->transfer = malloc(sizeof *url->transfer);
    must(url->transfer && transfer_begin(url->transfer, &url->options, 0, &owner, url),
         "transfer_begin");
    url->request = format("%s", url->transfer->url.request);
    return url;
}

/* ---- The stubs ---- */

void (*fake_url_on_bytes)(void);

static void expect_count(const char *call, size_t size, const char *cause) {
    if (size > SSIZE_MAX)
        expect_failed(format("%s to get a count of bytes", call),
                      format("%zu, which is %zd as a size_t", size, (ssize_t)size), cause);
    if (fake_url_on_bytes)
        fake_url_on_bytes();
}

void fake_transfer_count_sent(struct transfer *transfer, size_t size) {
    expect_count("transfer_count_sent", size,
                 "send failed. Keep its result in an ssize_t, since a size_t is never below 0, and "
                 "test for -1 first");
    transfer_count_sent(transfer, size);
}

bool fake_transfer_receive(struct transfer *transfer, const char *bytes, size_t size) {
    expect_count("transfer_receive", size,
                 "recv failed. Keep its result in an ssize_t, since a size_t is never below 0, and "
                 "test for -1 first");
    return transfer_receive(transfer, bytes, size);
}

/* ---- Hosts and expectations ---- */

struct fake_host host_with_body(size_t size) {
    static const char head[] = "HTTP/1.1 200 OK\r\n\r\n";
    char *reply = arena_alloc(sizeof head + size);
    memcpy(reply, head, sizeof head);
    for (size_t i = 0; i < size; i++)
        reply[strlen(head) + i] = (char)((i + size) % 257);
    return (struct fake_host){.reply = reply, .reply_size = strlen(head) + size};
}

static const char *in_words(enum status status, int error) {
    static const char *const names[] = {[STATUS_OK] = "no failure",
                                        [STATUS_LOOKUP] = "STATUS_LOOKUP",
                                        [STATUS_CONNECT] = "STATUS_CONNECT",
                                        [STATUS_MALFORMED] = "STATUS_MALFORMED",
                                        [STATUS_CUT_SHORT] = "STATUS_CUT_SHORT",
                                        [STATUS_NO_MEMORY] = "STATUS_NO_MEMORY",
                                        [STATUS_TIMED_OUT] = "STATUS_TIMED_OUT",
                                        [STATUS_EMPTY_REPLY] = "STATUS_EMPTY_REPLY",
                                        [STATUS_SEND] = "STATUS_SEND",
                                        [STATUS_RECEIVE] = "STATUS_RECEIVE"};
    const char *name =
        status < COUNT_OF(names) && names[status] ? names[status] : format("status %d", status);
    return error ? format("%s (%s)", name, strerror(error)) : name;
}

void expect_outcome(const struct fake_url *url, enum status status, int error, const char *cause) {
    struct failure seen = url->outcome.failure;
    const char *expected = format("the transfer to end with %s", in_words(status, error));
    if (url->transfer)
        expect_failed(expected, "that it has not ended", cause);
    if (seen.status == status && error && seen.error == EBADF)
        cause = "errno was read too late: close may change it";
    if (seen.status != status || (error && seen.error != error))
        expect_failed(expected, in_words(seen.status, seen.error), cause);
}

void expect_whole_request(const struct fake_url *url, const char *cause) {
    const struct buffer *got = &url->host.request;
    bool is_reported = url->outcome.failure.error != 0; /* if not, the bytes are silently lost */
    if (strcmp(buffer_text(got), url->request) != 0 || got->size != strlen(url->request))
        (is_reported ? expect_failed : fail_step)(
            format("the server to receive %s", escaped(url->request, strlen(url->request))),
            escaped(buffer_text(got), got->size), cause);
}

void expect_whole_body(const struct fake_url *url, const char *cause) {
    const char *body = strstr(url->host.reply, "\r\n\r\n") + 4;
    expect_outcome(url, STATUS_OK, 0, cause);
    size_t size = url->host.reply_size - (size_t)(body - url->host.reply);
    if (url->body.size != size)
        fail_step(format("a body of %zu bytes", size),
                  format("%zu bytes, and no failure", url->body.size), cause);
    expect_bytes("the body", &url->body, body, size, cause);
}

void expect_sockets_closed(void) {
    int left = fake_network_open_sockets();
    if (left > 0)
        note_slip(SLIP_LEAK, "every socket to be closed", format("%d left open", left),
                  "a socket whose connect failed is not closed before the next address is tried, "
                  "or some other way out misses a close");
}
