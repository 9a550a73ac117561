/* All but the last step run on the fake network, and on its clock. */
#include "blocking_fetch.h"

#include "clock.h"
#include "fake_url.h"
#include "part.h"

#include <pthread.h>
#include <string.h>

int64_t ioloop_clock(void) {
    return fake_network_time();
}

static size_t counted; /* transfer->sent, after the latest fetch */

static struct fake_url *fetch_within(int64_t max_time, struct fake_host host) {
    struct fake_url *url = fake_url_begin(host, max_time);
    fetch(url->transfer);
    expect_that(url->transfer, "fetch to leave transfer_end to its caller",
                "a call of transfer_end", "remove that call");
    counted = url->transfer->sent;
    transfer_end(url->transfer);
    expect_sockets_closed();
    return url;
}

static struct fake_url *fetch_from(struct fake_host host) {
    return fetch_within(0, host);
}

/* ---- Step 1 ---- */

static void expect_connects(struct fake_host host, const char *tried, const char *cause) {
    const struct fake_url *url = fetch_from(host);
    expect_text("the addresses that answered a connect", buffer_text(&url->host.tried), tried,
                cause);
    expect_that(url->outcome.failure.status != STATUS_CONNECT, "no STATUS_CONNECT",
                "that failure, although an address listens",
                "call transfer_fail only when every address has failed");
}

static void connects(void) {
    expect_case("the host has one address");
    expect_connects((struct fake_host){0}, "1", "connect_to_any does not call socket and connect");
    expect_case("the host has two addresses, and the first is IPv6");
    expect_connects((struct fake_host){.addresses = {{.is_ipv6 = true}}, .address_count = 2}, "1",
                    "return as soon as one connect has worked");
}

static void next_address(void) {
    expect_case("address 1 refuses, 2 cannot be reached, and 3 listens");
    expect_connects(
        (struct fake_host){.addresses = {{.error = ECONNREFUSED}, {.error = ENETUNREACH}},
                           .address_count = 3},
        "1 2 3", "after a failed connect, go on to ai_next");
    expect_case("address 1 is IPv6, for which this machine's `socket` fails");
    fake_network_refuse(AF_INET6, EAFNOSUPPORT);
    expect_connects((struct fake_host){.addresses = {{.is_ipv6 = true}}, .address_count = 2}, "2",
                    "go on to the next address when socket fails, too");
}

static void refused(void) {
    const char *cause = "when no address is left, call transfer_fail with the last error";
    expect_case("address 1 cannot be reached, and 2 refuses");
    struct fake_host host = {.addresses = {{.error = ENETUNREACH}, {.error = ECONNREFUSED}},
                             .address_count = 2};
    expect_outcome(fetch_from(host), STATUS_CONNECT, ECONNREFUSED, cause);
    expect_case("`socket` fails");
    fake_network_refuse(AF_INET, EMFILE);
    expect_outcome(fetch_from(host), STATUS_CONNECT, EMFILE, cause);
    expect_case("the name does not exist");
    expect_outcome(fetch_from((struct fake_host){.is_missing = true}), STATUS_LOOKUP, 0,
                   "keep the first lines of fetch as they were given");
}

static void connect_signal(void) {
    expect_case("a signal interrupts the first connect");
    expect_connects(
        (struct fake_host){.interrupts = true, .interrupted_call = "connect", .address_count = 2},
        "1", "after EINTR, try the same address again");
}

/* ---- Step 2 ---- */

static void sends(void) {
    for (int i = 0; i < 2; i++) {
        const struct fake_url *url = fetch_from((struct fake_host){0});
        expect_whole_request(url, "send_request must send exactly request_size bytes");
        expect_number("transfer->sent", (long long)counted, (long long)url->host.request.size,
                      "pass each count from send to transfer_count_sent, once");
    }
}

static void short_sends(void) {
    expect_case("each send takes at most 7 bytes");
    expect_whole_request(fetch_from((struct fake_host){.send_max = 7}),
                         "send the rest, beginning where the last send ended");
    expect_case("each send takes 1 byte, and a signal interrupts every other one");
    expect_whole_request(fetch_from((struct fake_host){
                             .send_max = 1, .interrupts = true, .interrupted_call = "send"}),
                         "after EINTR, count nothing and try again");
}

static void send_error(void) {
    const int errors[] = {EPIPE, ECONNRESET, ETIMEDOUT};
    for (size_t i = 0; i < COUNT_OF(errors); i++) {
        expect_case("after 10 bytes, send fails with \"%s\"", strerror(errors[i]));
        expect_outcome(fetch_from((struct fake_host){.request_max = 10, .send_error = errors[i]}),
                       STATUS_SEND, errors[i], "pass errno to transfer_fail, and return false");
    }
}

/* ---- Step 3 ---- */

static void receives(void) {
    const char *cause = "receive_reply must pass what recv returns to transfer_receive";
    expect_whole_body(fetch_from((struct fake_host){.reply = HELLO_REPLY}), cause);
    expect_case("the server stays connected after its reply");
    expect_whole_body(fetch_from((struct fake_host){.reply = HELLO_REPLY, .stays_open = true}),
                      cause);
}

static void pieces(void) {
    expect_case("the reply comes 3 bytes at a time");
    expect_whole_body(fetch_from((struct fake_host){.reply = HELLO_REPLY, .piece = 3}),
                      "a short recv is not the end: go on while transfer_receive returns true");
    expect_case("a body of 300,000 bytes, some of them zero");
    expect_whole_body(fetch_from(host_with_body(300000)),
                      "the bytes are not a string: pass on the count that recv returned");
    random_seed(1);
    for (int i = 0; i < 20; i++) {
        struct fake_host host = host_with_body(random_below(3000));
        host.piece = 1 + random_below(300);
        host.piece_delay = random_below(3) * SECOND;
        host.interrupts = true;
        expect_case("pieces of %zu bytes, and a signal interrupts every other recv", host.piece);
        expect_whole_body(fetch_from(host), "after EINTR, pass nothing on, and try again");
    }
}

static void bad_endings(void) {
    const char *closed = "pass a result of 0 to transfer_receive too";
    expect_case("the server closes with no reply");
    expect_outcome(fetch_from((struct fake_host){0}), STATUS_EMPTY_REPLY, 0, closed);
    expect_case("the server closes 2 bytes before the end of the body");
    struct fake_host host = {.reply = HELLO_REPLY, .reply_size = strlen(HELLO_REPLY) - 2};
    expect_outcome(fetch_from(host), STATUS_CUT_SHORT, 0, closed);
    const int errors[] = {ECONNRESET, ETIMEDOUT};
    for (size_t i = 0; i < COUNT_OF(errors); i++) {
        host.receive_error = errors[i];
        expect_case("in the body, recv fails with \"%s\"", strerror(errors[i]));
        expect_outcome(fetch_from(host), STATUS_RECEIVE, errors[i],
                       "-1 is not a close: pass errno to transfer_fail");
    }
}

#define SHARED "two threads share a static or global variable, such as the buffer: make it local"

static void *fetch_another(void *arg) {
    struct fake_url *url = fake_url_begin(host_with_body(50), 0);
    fetch(url->transfer);
    transfer_end(url->transfer);
    expect_whole_request(url, SHARED);
    expect_whole_body(url, SHARED);
    return arg;
}

/* The first thread waits meanwhile, so the order is the same in every run. */
static void switch_threads(void) {
    pthread_t thread;
    fake_url_on_bytes = NULL;
    errno = pthread_create(&thread, NULL, fetch_another, NULL);
    must(errno == 0 && pthread_join(thread, NULL) == 0, "run a thread");
    fake_url_on_bytes = switch_threads;
}

static void two_threads(void) {
    struct fake_host host = {.reply = HELLO_REPLY, .send_max = 40, .piece = 20};
    expect_whole_body(fetch_from(host), "one fetch alone must work first");
    expect_case("after each send and recv of one fetch, another thread does a whole fetch");
    fake_url_on_bytes = switch_threads;
    const struct fake_url *url = fetch_from(host);
    expect_whole_request(url, SHARED);
    expect_whole_body(url, SHARED);
}

/* ---- Step 4 ---- */

static void expect_times_out(int64_t limit, struct fake_host host, const char *cause) {
    const struct fake_url *url = fetch_within(limit, host);
    expect_outcome(url, STATUS_TIMED_OUT, 0,
                   url->outcome.failure.error
                       ? "this error only means that a timeout ran out: treat it like EINTR"
                       : cause);
    expect_between("the milliseconds that the fetch took", url->outcome.elapsed / MILLISECOND,
                   limit / MILLISECOND - 1, limit / MILLISECOND + 1, cause);
}

static void silent(void) {
    const int64_t limits[] = {300 * MILLISECOND, 2 * SECOND, 7500 * MILLISECOND, 400, SECOND - 1};
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        expect_case("the server never answers, and the limit is %lld ns", (long long)limits[i]);
        expect_times_out(limits[i], (struct fake_host){.stays_open = true},
                         "the time left is an int64_t of nanoseconds; check how it is converted");
    }
}

static void whole_fetch(void) {
    expect_case("a byte comes every 2 seconds, and the limit is 5 seconds");
    expect_times_out(
        5 * SECOND, (struct fake_host){.reply = HELLO_REPLY, .piece = 1, .piece_delay = 2 * SECOND},
        "set the timeout again before each recv, to the time that is left then");
}

static void stuck_early(void) {
    const char *cause = "set SO_SNDTIMEO again before each connect and each send";
    expect_case("connect gets no answer, and the limit is 3 seconds");
    expect_times_out(3 * SECOND, (struct fake_host){.addresses = {{NEVER}}}, cause);
    expect_case("address 1 refuses after a second, 2 is silent, and the limit is 3 seconds");
    expect_times_out(
        3 * SECOND,
        (struct fake_host){.addresses = {{SECOND, ECONNREFUSED}, {NEVER}}, .address_count = 3},
        cause);
    expect_case("connect takes a second, the server stops reading, and the limit is 3 seconds");
    expect_times_out(3 * SECOND, (struct fake_host){.addresses = {{SECOND}}, .request_max = 10},
                     cause);
}

static void in_time(void) {
    const int64_t limits[] = {0, 8001 * MILLISECOND, SECOND * 3600 * 24 * 30};
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        expect_case("the fetch takes 8 seconds, and the limit is %lld ms (0 is none)",
                    (long long)(limits[i] / MILLISECOND));
        struct fake_host host = {.addresses = {{3 * SECOND}},
                                 .reply = HELLO_REPLY,
                                 .piece_delay = 5 * SECOND,
                                 .interrupts = true};
        expect_whole_body(fetch_within(limits[i], host),
                          "only transfer_check_deadline can say that the time is up");
    }
}

#define ENDLESS "a loop goes round without making its call again, or never moves on"

const struct part parts[] = {
    {"connects", connects, 1, "it connects to the first address", ENDLESS, .step = 1},
    {"next-address", next_address, 2, "it goes on to the next address", ENDLESS, .step = 1},
    {"refused", refused, 1, "it says why no address worked", ENDLESS, .step = 1},
    {"connect-signal", connect_signal, 1, "a signal does not fail a connect", ENDLESS, .step = 1},
    {"sends", sends, 1, "the request is sent", ENDLESS, .step = 2},
    {"short-sends", short_sends, 2, "it is sent whole when send takes only a part", ENDLESS,
     "as the pointer moves on, the size must shrink", .step = 2},
    {"send-error", send_error, 1, "a failed send is reported", ENDLESS, .step = 2},
    {"receives", receives, 1, "the reply is received", ENDLESS, .step = 3},
    {"pieces", pieces, 1, "it may come in pieces, and hold any bytes", ENDLESS,
     "recv may fill the whole buffer, so there is no room for a NUL; or its -1 is used as a size",
     .step = 3},
    {"bad-endings", bad_endings, 1, "a reply that ends badly is reported", ENDLESS, .step = 3},
    {"two-threads", two_threads, 1, "two threads can each fetch",
     "one fetch holds a lock while it uses its socket, so the other cannot go on", SHARED,
     .step = 3},
    {"silent", silent, 1, "a silent server times out", ENDLESS, .step = 4},
    {"whole-fetch", whole_fetch, 2, "the limit is on the whole fetch", ENDLESS, .step = 4},
    {"stuck-early", stuck_early, 1, "it covers connect and send too", ENDLESS, .step = 4},
    {"in-time", in_time, 1, "a slow fetch within its limit succeeds", ENDLESS, .step = 4},
    {"fetcher", NULL, 4, "stage 1's program passes the harness", .step = 5,
     .scenarios = "one-url same-output first-failure ipv6 long-url content-length chunked "
                  "until-close nul-bytes cut-short sockets second-address no-such-name "
                  "endless-drip slow-connect unused-limit stopped-past-deadline"},
    {0},
};
