/* Steps 5 to 7. The fetches run on the learner's selector, and on the fake network. */
#include "check.h"

#include "clock.h"
#include "fake_url.h"
#include "fault.h"
#include "part.h"
#include "selector_fetch.h"

#include <string.h>

enum { TURNS_ENOUGH = 3000 };

#define LATER (3 * MILLISECOND) /* a few turns */

static struct selector *selector;

static void expect_unregistered(int fd) {
    expect_that(selector_unregister(selector, fd) < 0,
                "a socket to be unregistered before its close",
                "a close of one that is still in the selector",
                "the next socket may get its number, and could then not be registered");
}

int stub_selector_prepare_fd(int fd);
int stub_selector_prepare_fd(int fd) {
    return fault_for("selector_prepare_fd") ? -1 : selector_prepare_fd(fd);
}

static void begin(void) {
    selector = selector_new();
    fake_network_forbid_blocking(expect_unregistered);
}

static void finish(void) {
    expect_sockets_closed();
    selector_free(selector);
}

static struct fake_url *get(struct fake_host host) {
    struct fake_url *url = fake_url_begin(host, 0);
    fetch_get(url->transfer, selector);
    return url;
}

/* Each takes a millisecond of the fake network's time. Returns how many were ready in the last. */
static int turns(int count) {
    int ready = 0;
    while (count-- > 0) {
        fake_network_advance(MILLISECOND);
        ready = selector_select(selector, 0);
        selector_dispatch(selector);
    }
    return ready;
}

static struct fake_url *run_to_end(struct fake_url *url) {
    for (int i = 0; i < TURNS_ENOUGH && url->transfer; i++)
        turns(1);
    return url;
}

static void cancel(struct fake_url *url) {
    if (url->transfer)
        fetch_finish(url->transfer);
    expect_that(!url->transfer, "fetch_finish to end the transfer", "a transfer that goes on",
                "it must call transfer_end");
}

static void expect_fd_kept(const struct fake_url *url) {
    expect_number("fetch->fd", ((struct fetch *)url->transfer->fetch)->fd, url->host.fd,
                  "keep the socket there, because the program reads it");
}

/* ---- Step 5 ---- */

static void expect_connects(struct fake_host host, const char *tried, const char *cause) {
    host.stays_open = true;
    struct fake_url *url = get(host);
    turns(20);
    expect_text("the addresses that answered a connect", buffer_text(&url->host.tried), tried,
                cause);
    expect_that(url->transfer, "the fetch to go on once it is connected", "a fetch that has ended",
                "0 and EINPROGRESS from connect, and an SO_ERROR of 0, all mean that it is well");
    expect_fd_kept(url);
    cancel(url);
    expect_sockets_closed();
}

void connects(void) {
    begin();
    expect_case("connect gives EINPROGRESS, and succeeds later");
    expect_connects(
        (struct fake_host){.addresses = {{LATER}}, .address_count = 2}, "1",
        "connect_next must call connect, take EINPROGRESS for a good start, and return");
    expect_case("connect returns 0 at once, for an IPv6 address");
    expect_connects((struct fake_host){.addresses = {{.is_ipv6 = true}}, .address_count = 2}, "1",
                    "a result of 0 is a success too");
    finish();
}

void next_address(void) {
    begin();
    expect_case("address 1 refuses after a while, and 2 listens");
    expect_connects(
        (struct fake_host){.addresses = {{LATER, ECONNREFUSED}, {LATER}}, .address_count = 3},
        "1 2", "wait for WRITE; then `connected` must read SO_ERROR, and try the next address");
    expect_case("address 1 fails at once, 2 fails after a while, and 3 listens");
    expect_connects((struct fake_host){.addresses = {{0, ENETUNREACH}, {LATER, ETIMEDOUT}, {LATER}},
                                       .address_count = 3},
                    "1 2 3", "any error but EINPROGRESS means that the next address is due");
    expect_case("address 1 is IPv6, for which this machine's `socket` fails");
    fake_network_refuse(AF_INET6, EAFNOSUPPORT);
    expect_connects((struct fake_host){.addresses = {{.is_ipv6 = true}}, .address_count = 2}, "2",
                    "go on to the next address when socket fails, too");
    finish();
}

void refused(void) {
    const char *cause = "with no address left, call transfer_fail with the last error, and finish";
    begin();
    for (int64_t delay = 0; delay <= LATER; delay += LATER) {
        expect_case("address 1 cannot be reached, and 2 refuses %s", delay ? "later" : "at once");
        struct fake_host host = {.addresses = {{LATER, ENETUNREACH}, {delay, ECONNREFUSED}},
                                 .address_count = 2};
        expect_outcome(run_to_end(get(host)), STATUS_CONNECT, ECONNREFUSED, cause);
    }
    expect_case("the name does not exist");
    expect_outcome(run_to_end(get((struct fake_host){.is_missing = true})), STATUS_LOOKUP, 0,
                   "connect_next may be called with no address, and must then finish the fetch");
    expect_case("`socket` fails");
    fake_network_refuse(AF_INET, EMFILE);
    expect_outcome(run_to_end(get((struct fake_host){0})), STATUS_CONNECT, EMFILE, cause);
    finish();
}

void cancelled(void) {
    begin();
    struct fake_url *first = get((struct fake_host){.addresses = {{NEVER}}});
    struct fake_url *second = get((struct fake_host){.addresses = {{SECOND, ECONNREFUSED}}});
    expect_number("the number of sockets, for two fetches,", fake_network_open_sockets(), 2,
                  "each fetch keeps its socket until it is finished");
    expect_number("the number that are ready while both connect", turns(5), 0, NULL);
    cancel(first);
    expect_outcome(first, STATUS_OK, 0, "fetch_finish records no failure of its own");
    expect_number("the number of sockets after one fetch_finish", fake_network_open_sockets(), 1,
                  "fetch_finish must close the socket");
    expect_outcome(run_to_end(second), STATUS_CONNECT, ECONNREFUSED,
                   "the two fetches share a static variable");
    finish();
}

void fetch_no_memory(void) {
    for (int nth = 1;; nth++) {
        begin();
        fault_inject("malloc selector_prepare_fd", nth, ENOMEM);
        struct fake_url *url = get((struct fake_host){.addresses = {{NEVER}}});
        bool is_short = fault_clear();
        expect_case("of the calls of malloc and selector_prepare_fd in fetch_get, number %d fails",
                    nth);
        if (is_short)
            expect_outcome(url, STATUS_NO_MEMORY, 0,
                           "if selector_prepare_fd or selector_register fails, that address has "
                           "failed, with errno as its error");
        expect_number("the number of open sockets", fake_network_open_sockets(), !is_short,
                      "a fetch keeps its socket while it connects, and closes it if it fails");
        cancel(url);
        finish();
        if (!is_short)
            return;
    }
}

/* ---- Step 6 ---- */

static void expect_fetched(struct fake_url *url, const char *cause) {
    run_to_end(url);
    expect_whole_request(url, url->host.request.size
                                  ? "each send goes on from transfer->sent, until all has gone"
                                  : "`writable` is not the handler, or it does not send");
    expect_whole_body(url, cause);
}

void fetches(void) {
    begin();
    expect_fetched(get((struct fake_host){.addresses = {{LATER}}, .reply = HELLO_REPLY}),
                   "after the request, wait for READ, and pass what comes to transfer_receive");
    expect_case("the server stays connected after its reply");
    expect_fetched(get((struct fake_host){.reply = HELLO_REPLY, .stays_open = true}),
                   "finish as soon as transfer_receive returns false");
    expect_case("a body of 300,000 bytes, some of them zero, that ends with a close");
    expect_fetched(get(host_with_body(300000)), "pass on each count from recv, and the 0 too");
    finish();
}

void in_pieces(void) {
    enum { URLS = 20 };
    struct fake_url *urls[URLS];
    begin();
    random_seed(3);
    for (size_t i = 0; i < URLS; i++) {
        struct fake_host host = host_with_body(random_below(1000));
        host.addresses[0].delay = random_below(5) * MILLISECOND;
        host.send_max = 1 + random_below(20);
        host.piece = 20 + random_below(100);
        host.piece_delay = random_below(4) * MILLISECOND;
        host.interrupts = i % 2;
        urls[i] = get(host);
        turns((int)random_below(9));
    }
    for (size_t i = 0; i < URLS; i++) {
        bool interrupts = urls[i]->host.interrupts;
        const char *cause = interrupts ? "after EAGAIN or EINTR, just return"
                                       : "a short recv is not the end, and fetches share nothing";
        expect_case("sends of %zu bytes, and pieces of %zu%s", urls[i]->host.send_max,
                    urls[i]->host.piece, interrupts ? "; some calls give EAGAIN or EINTR" : "");
        if (!run_to_end(urls[i])->transfer && urls[i]->outcome.failure.error)
            expect_outcome(urls[i], STATUS_OK, 0, cause);
        expect_fetched(urls[i], cause);
    }
    finish();
}

void failures(void) {
    const char *cause = "pass errno to transfer_fail, and finish the fetch";
    const int errors[] = {EPIPE, ECONNRESET};
    struct fake_host cut = {.reply = HELLO_REPLY, .reply_size = strlen(HELLO_REPLY) - 2};
    begin();
    expect_case("the server closes 2 bytes before the end of the body");
    expect_outcome(run_to_end(get(cut)), STATUS_CUT_SHORT, 0,
                   "pass a result of 0 to transfer_receive too");
    for (size_t i = 0; i < COUNT_OF(errors); i++) {
        expect_case("after 10 bytes, send fails with \"%s\"", strerror(errors[i]));
        struct fake_host host = {.request_max = 10, .send_error = errors[i]};
        expect_outcome(run_to_end(get(host)), STATUS_SEND, errors[i], cause);
        cut.receive_error = i ? ETIMEDOUT : ECONNRESET;
        expect_case("in the body, recv fails with \"%s\"", strerror(cut.receive_error));
        expect_outcome(run_to_end(get(cut)), STATUS_RECEIVE, cut.receive_error, cause);
    }
    finish();
}

void sleeps(void) {
    begin();
    expect_case("one server stops reading the request, and another takes it and is silent");
    struct fake_url *stuck = get((struct fake_host){.request_max = 10});
    struct fake_url *silent = get((struct fake_host){.stays_open = true});
    expect_number("the number of sockets that are ready", turns(20), 0,
                  "once the request has gone, wait for READ alone");
    expect_that(stuck->transfer && silent->transfer, "both fetches to go on waiting",
                "a fetch that has ended", "EAGAIN is not a failure");
    cancel(stuck);
    cancel(silent);
    finish();
}

void takes_turns(void) {
    struct fake_host host = host_with_body(0);
    host.is_endless = true;
    begin();
    struct fake_url *endless = get(host);
    expect_fetched(get((struct fake_host){.reply = HELLO_REPLY, .piece = 5}), NULL);
    cancel(endless);
    finish();
}

/* ---- Step 7 ---- */

static void resume(struct fake_url *url) {
    url->is_full = false;
    transfer_may_read(url->transfer);
    fetch_resume(url->transfer);
}

void pauses(void) {
    struct fake_host host = host_with_body(5000);
    host.piece = 100;
    host.piece_delay = MILLISECOND;
    begin();
    struct fake_url *url = get(host), *other = get(host);
    for (int round = 0; round < 2; round++) {
        turns(8);
        size_t before = url->body.size;
        url->is_full = other->is_full = true;
        int ready = turns(5);
        expect_number("the bytes read while there is no room", (long long)(url->body.size - before),
                      0, "call transfer_may_read before each recv");
        expect_number("the number of paused sockets that are ready", ready, 0,
                      "stop waiting for READ, or the loop will spin");
        expect_that(url->transfer && other->transfer, "both to go on", "a fetch that has ended",
                    "a pause is not the end");
        resume(url);
    }
    cancel(other);
    turns(2);
    resume(url); /* although it is not paused */
    expect_fetched(url, "fetch_resume must wait for READ again, and be harmless if it is waiting");
    finish();
}
