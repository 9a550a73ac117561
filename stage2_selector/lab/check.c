/* Steps 1 to 4 test the selector's contract, and also run on each of the reference's back ends. The
 * order of the calls in a dispatch is free, so no part depends on it. Steps 5 to 7 test the fetch.
 */
#include "selector.h"

#include "clock.h"
#include "fake_url.h"
#include "fault.h"
#include "part.h"
#include "selector_fetch.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

enum { READ = SELECTOR_READ, WRITE = SELECTOR_WRITE, BOTH = READ | WRITE, MANY = 1100 };

/* A socket that is always writable, and what its handler has seen. */
struct probe {
    int fd, peer, calls;
    unsigned events;
};

static struct selector *selector;
static struct probe a, b;

/* The selector's calls of poll come to instant_poll, which notes the timeout and never sleeps. */
static struct polls {
    int count, first_timeout, last_timeout;
    int entries;   /* in the latest list, leaving out any with a negative descriptor */
    short revents; /* if not 0, every entry gets just these */
} polls;

int instant_poll(struct pollfd *list, nfds_t count, int milliseconds);
int instant_poll(struct pollfd *list, nfds_t count, int milliseconds) {
    if (polls.count++ == 0)
        polls.first_timeout = milliseconds;
    polls.last_timeout = milliseconds;
    if (fault_for("poll"))
        return -1;
    polls.entries = 0;
    for (nfds_t i = 0; i < count; i++) {
        polls.entries += list[i].fd >= 0;
        list[i].revents = (short)(list[i].fd < 0 ? 0 : polls.revents);
    }
    return polls.revents ? polls.entries : poll(list, count, 0);
}

static const char *in_words(unsigned events) {
    static const char *const names[] = {"nothing", "READ", "WRITE", "READ and WRITE"};
    return events > 7 ? format("the unknown bits %#x", events) : names[events & BOTH];
}

static struct probe open_probe(void) {
    int ends[2];
    open_pair(ends);
    return (struct probe){ends[0], ends[1]};
}

static void close_probe(const struct probe *probe) {
    expect_that(close(probe->fd) == 0, "the descriptor to be open", "a closed descriptor",
                "a selector never closes one");
    close(probe->peer);
}

static void begin(void) {
    selector = selector_new();
    expect_that(selector, "selector_new to return a selector", "NULL", NULL);
    a = open_probe();
    b = open_probe();
}

static void finish(void) {
    selector_free(selector);
    close_probe(&a);
    close_probe(&b);
}

static void record(int fd, unsigned events, void *arg) {
    struct probe *probe = arg;
    expect_that(probe, "the handler to get its `arg`", "NULL", "store it with the handler");
    expect_number("the descriptor given to the handler", fd, probe->fd,
                  "it is an index into poll's list, or the `arg` is another descriptor's");
    probe->calls++;
    probe->events = events;
}

/* `error` is 0 for a call that should succeed. */
static void expect_result(const char *call, int result, int error, const char *cause) {
    int seen = errno;
    if (error ? result == -1 && seen == error : result == 0)
        return;
    expect_failed(error ? format("%s to fail with \"%s\"", call, strerror(error))
                        : format("%s to return 0", call),
                  result == -1 ? format("-1, with errno \"%s\"", strerror(seen))
                               : format("%d", result),
                  result == -1 && seen == ENOSYS ? "that function is not written yet" : cause);
}

static void watch_with(struct probe *probe, unsigned events, selector_handler *handler) {
    int result = selector_register(selector, probe->fd, events, handler, probe);
    expect_result("selector_register", result, 0,
                  errno == EEXIST   ? "a free entry looks as if it is in use: clear the new ones"
                  : errno == EINVAL ? "READ, WRITE and ERROR are allowed in any mix, and so is 0"
                  : errno == EBADF  ? "the selector has closed the descriptor"
                                    : "the table must grow to hold any number of descriptors");
}

static void watch(struct probe *probe, unsigned events) {
    watch_with(probe, events, record);
}

static void unwatch(int fd) {
    expect_result("selector_unregister", selector_unregister(selector, fd), 0,
                  "the entry was not stored, or was lost when the table changed");
}

static void expect_unknown(int fd, const char *cause) {
    expect_result("selector_unregister, for a descriptor that is not registered,",
                  selector_unregister(selector, fd), ENOENT, cause);
}

static void expect_ready(int count, const char *cause) {
    int result = selector_select(selector, 0);
    if (result < 0)
        expect_result("selector_select", result, 0, "poll was given a bad list");
    expect_number("the result of selector_select", result, count, cause);
}

/* Since the last expect_got, its handler has had one call with these events, or no call if they are
 * 0. */
static void expect_got(struct probe *probe, unsigned events, const char *cause) {
    expect_number("the number of calls of the handler", probe->calls, events != 0, cause);
    if (events)
        expect_text("the handler's events", in_words(probe->events), in_words(events), cause);
    probe->calls = 0;
}

static void expect_turn(unsigned for_a, unsigned for_b, const char *cause) {
    expect_ready((for_a != 0) + (for_b != 0), cause);
    selector_dispatch(selector);
    expect_got(&a, for_a, cause);
    expect_got(&b, for_b, cause);
}

/* ---- Step 1 ---- */

static void table(void) {
    begin();
    watch(&b, BOTH | SELECTOR_ERROR);
    watch(&a, 0);
    expect_result("a second selector_register of one descriptor",
                  selector_register(selector, a.fd, READ, record, &a), EEXIST,
                  "look for it in the table first; one that waits for no events is there too");
    struct selector *other = selector_new();
    expect_result("selector_register on a second selector",
                  selector_register(other, a.fd, READ, record, &a), 0,
                  "the table is a global variable; keep it in the struct");
    selector_free(other);
    unwatch(a.fd);
    expect_unknown(a.fd, "the first selector_unregister left the entry there");
    watch(&a, READ);
    unwatch(b.fd);
    selector_free(NULL);
    finish();
}

static void bad_arguments(void) {
    begin();
    const char *first = "check the arguments before you change the table";
    expect_unknown(a.fd, "an empty table holds no descriptor");
    watch(&b, READ);
    expect_result("selector_register with no handler",
                  selector_register(selector, a.fd, READ, NULL, &a), EINVAL, first);
    for (unsigned bit = 8; bit; bit <<= 7)
        expect_result(format("selector_register for the events %#x", READ | bit),
                      selector_register(selector, a.fd, READ | bit, record, &a), EINVAL,
                      "only READ, WRITE and ERROR are known");
    expect_unknown(a.fd, first);
    int folder = open(".", O_RDONLY);
    const char *given = "keep the call of selector_check_fd";
    expect_result("selector_register of a folder",
                  selector_register(selector, folder, READ, record, &a), EPERM, given);
    close(folder);
    int file = temp_descriptor();
    expect_result("selector_register of a file on disk",
                  selector_register(selector, file, READ, record, &a), EPERM, given);
    close(file);
    expect_result("selector_register of a closed descriptor",
                  selector_register(selector, folder, READ, record, &a), EBADF, given);
    const int unknown[] = {-1, 0, b.fd + 1, 5000, INT_MAX};
    for (size_t i = 0; i < COUNT_OF(unknown); i++) {
        expect_case("descriptor %d", unknown[i]);
        expect_unknown(unknown[i], "check that the number is in the table, and the entry in use");
    }
    finish();
}

static struct probe copies[MANY];

/* Copies of a's socket, as many as this machine allows. The reference's other back ends get fewer:
 * select has a limit, and epoll and kqueue report a crowd in batches. */
static int open_copies(void) {
    long room = raise_descriptor_limit() - 50;
    int most = strcmp(selector_backend_name(selector), "poll") == 0 ? MANY : 700;
    int count = room < most ? (int)room : most;
    for (int i = 0; i < count; i++)
        must((copies[i].fd = dup(a.fd)) >= 0, "dup");
    expect_case("%d descriptors", count);
    return count;
}

static void close_copies(int count) {
    while (count > 0)
        close(copies[--count].fd);
}

static void many(void) {
    begin();
    int count = open_copies();
    watch(&a, READ);
    watch(&copies[count - 1], READ);
    for (int i = 0; i < count - 1; i++) {
        expect_unknown(copies[i].fd, "the new entries of a larger table are not cleared");
        watch(&copies[i], READ);
    }
    for (int i = 0; i < count; i += 2)
        unwatch(copies[i].fd);
    unwatch(a.fd);
    finish();
    close_copies(count);
}

static void no_memory(void) {
    begin();
    int count = open_copies();
    for (int i = 0; i < count; i++) {
        for (int nth = 1;; nth++) {
            fault_inject("malloc", nth, ENOMEM);
            int result = selector_register(selector, copies[i].fd, READ, record, &copies[i]);
            bool has_failed = fault_clear();
            expect_result(has_failed ? "selector_register, when memory is short,"
                                     : "selector_register",
                          result, has_failed ? ENOMEM : 0,
                          "a failure must be reported, and must leave the table as it was");
            if (!has_failed)
                break;
        }
    }
    for (int i = 0; i < count; i++)
        unwatch(copies[i].fd);
    finish();
    close_copies(count);
}

/* ---- Step 2 ---- */

static void calls_back(void) {
    begin();
    expect_case("nothing is registered");
    expect_turn(0, 0, "an empty list is allowed");
    watch(&a, READ);
    watch(&b, READ);
    expect_case("two sockets wait for READ, and nothing has come");
    expect_turn(0, 0, "look at revents, and not at events");
    expect_case("two sockets wait for READ, and a byte has come for the second");
    send_byte(b.peer);
    expect_ready(1, "ask poll for POLLIN, and return how many are ready");
    expect_got(&b, 0, "only selector_dispatch calls handlers");
    selector_dispatch(selector);
    expect_got(&a, 0, "call only those that are ready");
    expect_got(&b, READ, "selector_dispatch must call what selector_select found ready");
    expect_case("the byte has still not been read, and a second selector_register has failed");
    selector_register(selector, b.fd, WRITE, record, &a);
    expect_turn(0, READ,
                "a descriptor stays registered after its handler is called, and a call that fails "
                "must change nothing");
    expect_case("the socket with the byte was unregistered");
    unwatch(b.fd);
    expect_turn(0, 0, "it is still in poll's list");
    finish();
}

static void events_passed(void) {
    begin();
    send_byte(b.peer);
    for (unsigned events = 0; events <= BOTH; events++) {
        expect_case("two writable sockets wait for %s, and one is readable", in_words(events));
        watch(&a, events);
        watch(&b, events);
        expect_turn(
            events & WRITE, events,
            "translate each bit to poll's and back, and pass those in revents, in one call");
        unwatch(a.fd);
        unwatch(b.fd);
    }
    finish();
}

static void once(void) {
    begin();
    watch(&a, READ);
    send_byte(a.peer);
    expect_turn(READ, 0, NULL);
    expect_case("a second dispatch, with no select before it");
    selector_dispatch(selector);
    expect_got(&a, 0, "a dispatch must clear what it has handled");
    expect_case("a select finds a byte, the byte is read, and there is a second select");
    expect_ready(1, NULL);
    char byte;
    must(read(a.fd, &byte, 1) == 1, "read");
    expect_turn(0, 0, "a select must clear what the one before it found");
    finish();
}

static void many_ready(void) {
    begin();
    int count = open_copies();
    for (int i = 0; i < count; i++)
        watch(&copies[i], i % 3 ? WRITE : READ);
    expect_ready(count - (count + 2) / 3, "poll's list has a fixed size");
    selector_dispatch(selector);
    for (int i = 0; i < count; i++)
        expect_got(&copies[i], i % 3 ? WRITE : 0, "poll's list and the table are out of step");
    finish();
    close_copies(count);
}

static void failed_poll(void) {
    begin();
    watch(&a, WRITE);
    fault_inject("poll", 1, ENOMEM);
    expect_result("selector_select, when poll fails,", selector_select(selector, 0), ENOMEM,
                  "return -1, and leave errno as poll set it");
    expect_turn(WRITE, 0, "the failure changed the table");
    expect_case("memory is short");
    fault_inject("malloc", FAULT_EVERY_CALL, ENOMEM);
    int result = selector_select(selector, 0);
    fault_clear();
    if (result != 1) /* an answer may need no memory here */
        expect_result("selector_select", result, ENOMEM, "if malloc fails, return -1");
    expect_turn(WRITE, 0, "the failure changed the table");
    finish();
}

/* ---- Step 3 ---- */

static void timeouts(void) {
    enum { DAYS_20 = 20 * 24 * 3600 * 1000 };
    const char *up = "divide by MILLISECOND, and round up", *cut = "cut it to 20 days first";
    const char *ever = "every negative timeout means \"for ever\"";
    const struct {
        int64_t timeout;
        int milliseconds;
        const char *cause;
    } cases[] = {{5 * SECOND, 5000, up},
                 {0, 0, "a timeout of 0 does not sleep"},
                 {1, 1, up},
                 {400 * MICROSECOND, 1, up},
                 {MILLISECOND, 1, up},
                 {MILLISECOND + 1, 2, up},
                 {DAYS_20 * MILLISECOND - 1, DAYS_20, up},
                 {SELECTOR_FOREVER, -1, ever},
                 {-5 * SECOND, -1, ever},
                 {SECOND * 3600 * 24 * 30, DAYS_20, cut},
                 {INT64_MAX, DAYS_20, cut}};
    begin();
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        size_t k = i % COUNT_OF(cases);
        if (i == 0)
            watch(&a, READ);
        if (i == COUNT_OF(cases))
            unwatch(a.fd);
        expect_case("a timeout of %lld ns%s", (long long)cases[k].timeout,
                    i == k ? "" : ", with nothing registered");
        polls = (struct polls){0};
        expect_result("selector_select", selector_select(selector, cases[k].timeout), 0, NULL);
        expect_that(polls.count > 0 || cases[k].timeout == 0, "a call of poll", "no call",
                    "poll must do the sleeping, even when its list is empty");
        expect_number("the milliseconds given to poll", polls.first_timeout, cases[k].milliseconds,
                      cases[k].cause);
    }
    finish();
}

static void signalled(void) {
    begin();
    watch(&a, READ);
    for (int ready = 0; ready <= 1; ready++) {
        expect_case("poll fails with EINTR, and %s",
                    ready ? "a byte has just come" : "all is quiet");
        polls = (struct polls){0};
        fault_inject("poll", 1, EINTR);
        expect_number("the result of selector_select", selector_select(selector, 9 * SECOND), ready,
                      "after EINTR, look again with a timeout of 0, and return what that finds");
        if (polls.count > 1)
            expect_number("the timeout of the second poll", polls.last_timeout, 0,
                          "the caller must get a chance to act on the signal");
        selector_dispatch(selector);
        expect_got(&a, ready ? READ : 0, "the second poll's results were not stored");
        send_byte(a.peer);
    }
    finish();
}

static void hang_ups(void) {
    begin();
    watch(&a, READ);
    watch(&b, WRITE);
    for (int i = 0; i < 2; i++) {
        expect_case("poll reports %s alone, for a reader and a writer", i ? "POLLERR" : "POLLHUP");
        polls.revents = i ? POLLERR : POLLHUP;
        expect_turn(
            READ, WRITE,
            "after either bit, each is ready for all the events that it wants, and no others");
    }
    finish();
}

static void wants_nothing(void) {
    begin();
    watch(&a, 0);
    watch(&b, SELECTOR_ERROR);
    expect_case("two sockets hang up; one wants no events, and one only SELECTOR_ERROR");
    polls.revents = POLLHUP;
    expect_turn(0, 0, "leave out of poll's list any that wants neither READ nor WRITE");
    expect_number("how many of them poll was given", polls.entries, 0,
                  "poll would return at once, and the loop would spin: leave them out");
    finish();
}

/* ---- Step 4 ---- */

static void modify(int fd, unsigned events) {
    expect_result("selector_modify", selector_modify(selector, fd, events), 0, NULL);
}

static void set_handler(int fd, selector_handler *handler, void *arg) {
    expect_result("selector_set_handler", selector_set_handler(selector, fd, handler, arg), 0,
                  NULL);
}

static void modifies(void) {
    begin();
    send_byte(a.peer);
    watch(&a, READ);
    const unsigned changes[] = {WRITE, 0, BOTH, SELECTOR_ERROR, READ | SELECTOR_ERROR, READ};
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        expect_case("a socket that is ready for both now waits for %s", in_words(changes[i]));
        modify(a.fd, changes[i]);
        expect_turn(changes[i] & BOTH, 0, "the new events replace the old ones");
    }
    expect_case("a socket now waits for SELECTOR_ERROR alone, and hangs up");
    modify(a.fd, SELECTOR_ERROR);
    polls.revents = POLLHUP;
    expect_turn(0, 0, "ignore SELECTOR_ERROR, as selector_register does");
    polls.revents = 0;
    modify(a.fd, READ);
    expect_case("bad arguments");
    expect_result("selector_modify for unknown events", selector_modify(selector, a.fd, WRITE | 8),
                  EINVAL, "check them as selector_register does");
    const int unknown[] = {-1, 0, b.fd, 5000};
    for (size_t i = 0; i < COUNT_OF(unknown); i++)
        expect_result(format("selector_modify of descriptor %d", unknown[i]),
                      selector_modify(selector, unknown[i], WRITE), ENOENT, "it is not registered");
    expect_turn(READ, 0, "a call that fails must change nothing");
    finish();
}

static void replaced_handler(int fd, unsigned events, void *arg) {
    (void)fd, (void)events, (void)arg;
    expect_failed("a call of the new handler", "a call of the old one",
                  "the handler was not stored, or the dispatch uses an old copy of it");
}

static void sets_handler(void) {
    begin();
    must(selector_register(selector, a.fd, WRITE, replaced_handler, NULL) == 0, "register");
    set_handler(a.fd, record, &a);
    expect_result("selector_set_handler with no handler",
                  selector_set_handler(selector, a.fd, NULL, &b), EINVAL, "check for NULL");
    const int unknown[] = {-1, 0, b.fd, 5000};
    for (size_t i = 0; i < COUNT_OF(unknown); i++)
        expect_result(format("selector_set_handler of descriptor %d", unknown[i]),
                      selector_set_handler(selector, unknown[i], record, &b), ENOENT,
                      "it is not registered");
    expect_turn(WRITE, 0, "the events must stay as they were");
    finish();
}

static enum change { REMOVES, REUSES, REPLACES, NARROWS, SILENCES, LEAVES, GROWS } change;
static struct probe *second; /* the one whose handler does not run first */
static int copy_count;

static void meddle(int fd, unsigned events, void *arg) {
    if (second && change == REPLACES)
        replaced_handler(fd, events, arg);
    record(fd, events, arg);
    if (second)
        return;
    second = arg == &a ? &b : &a;
    if (change == REMOVES || change == REUSES)
        unwatch(second->fd);
    if (change == REUSES)
        watch(second, BOTH);
    if (change == REPLACES)
        set_handler(second->fd, record, second);
    if (change == NARROWS || change == SILENCES)
        modify(second->fd, change == NARROWS ? READ : 0);
    if (change == LEAVES)
        unwatch(fd);
    for (int i = 0; change == GROWS && i < copy_count; i++)
        watch(&copies[i], READ);
}

static void meddling(void) {
    const char *stale = "the dispatch uses an old copy: read the table just before each call";
    const struct {
        const char *does;
        unsigned events;
        const char *cause;
    } cases[] = {
        [REMOVES] = {"unregisters B", 0, stale},
        [REUSES] = {"unregisters B, and registers its number again", 0,
                    "what was found ready for a descriptor must go when it is unregistered"},
        [REPLACES] = {"changes B's handler", BOTH, "a new handler keeps the ready events"},
        [NARROWS] = {"makes B wait for READ alone", READ, "pass what is ready and still wanted"},
        [SILENCES] = {"makes B wait for nothing", 0, "make no call if no wanted event is ready"},
        [LEAVES] = {"unregisters A", BOTH, "an entry moved, and the loop passed over it"},
        [GROWS] = {"registers many more", BOTH, "the ready events were lost when the table grew"}};
    for (change = REMOVES; change <= GROWS; change++) {
        begin();
        copy_count = change == GROWS ? open_copies() : 0;
        expect_case("A and B are ready for both events, and A's handler %s", cases[change].does);
        send_byte(a.peer);
        send_byte(b.peer);
        watch_with(&a, BOTH, meddle);
        watch_with(&b, BOTH, meddle);
        second = NULL;
        expect_ready(2, NULL);
        selector_dispatch(selector);
        expect_that(second, "a handler to be called", "no call", NULL);
        expect_number("the number of calls of B's handler", second->calls,
                      cases[change].events != 0, cases[change].cause);
        expect_got(second, cases[change].events, cases[change].cause);
        for (int i = 0; i < copy_count; i++)
            expect_got(&copies[i], 0, "a new entry starts with no ready events");
        finish();
        close_copies(copy_count);
    }
}

/* ---- Two selectors on the same sockets, against a model ---- */

enum { SOCKETS = 6 };

static struct probe sockets[SOCKETS];
static bool is_readable[SOCKETS];
static struct selector *selectors[2];

/* After a change to its events and back, a descriptor may get a ready event but need not. */
static struct model {
    bool is_registered;
    unsigned wanted, may_get, must_get;
} models[2][SOCKETS];

static selector_handler model_handler;

static void random_call(void) {
    unsigned which = random_below(2), i = random_below(SOCKETS), events = random_below(4);
    struct model *model = &models[which][i];
    const char *cause = "an earlier call changed the wrong entry";
    int fd = sockets[i].fd, missing = model->is_registered ? 0 : ENOENT;
    unsigned choice = random_below(6);
    if (choice < 2) {
        expect_result("selector_register",
                      selector_register(selectors[which], fd, events, model_handler, model),
                      missing ? 0 : EEXIST, cause);
        if (missing)
            *model = (struct model){true, events};
    } else if (choice == 2) {
        expect_result("selector_unregister", selector_unregister(selectors[which], fd), missing,
                      cause);
        *model = (struct model){0};
    } else if (choice == 3) {
        expect_result("selector_modify", selector_modify(selectors[which], fd, events), missing,
                      cause);
        model->wanted = missing ? 0 : events;
        model->must_get &= events;
    } else if (choice == 4) {
        expect_result("selector_set_handler",
                      selector_set_handler(selectors[which], fd, model_handler, model), missing,
                      cause);
    } else {
        char byte = 0;
        must((is_readable[i] ? read(fd, &byte, 1) : write(sockets[i].peer, &byte, 1)) == 1,
             "a byte");
        is_readable[i] = !is_readable[i];
    }
}

static void model_handler(int fd, unsigned events, void *arg) {
    struct model *model = arg;
    unsigned allowed = model->may_get & model->wanted;
    (void)fd;
    if (!events || events & ~allowed || model->must_get & ~events)
        expect_failed(allowed ? format("a call for %s", in_words(allowed)) : "no call",
                      format("a call for %s", in_words(events)),
                      "pass what the last select found for this registration, and is still wanted");
    model->may_get = model->must_get = 0;
    for (unsigned left = random_below(4); left > 0; left--)
        random_call();
}

static void model_select(unsigned which) {
    int ready = 0;
    for (size_t i = 0; i < SOCKETS; i++) {
        struct model *model = &models[which][i];
        model->may_get = model->must_get = model->wanted & (is_readable[i] ? BOTH : WRITE);
        ready += model->may_get != 0;
    }
    selector = selectors[which];
    expect_ready(ready, "poll's list is out of step with the table");
}

static void against_model(void) {
    for (size_t i = 0; i < SOCKETS; i++)
        sockets[i] = open_probe();
    selectors[0] = selector_new();
    selectors[1] = selector_new();
    random_seed(2);
    for (int turn = 0; turn < 1500; turn++) {
        expect_case("turn %d; handlers make random calls, and so does the loop", turn);
        model_select(0);
        model_select(1);
        random_call();
        for (size_t which = 0; which < 2; which++) {
            selector_dispatch(selectors[which]);
            for (size_t i = 0; i < SOCKETS; i++)
                expect_that(!models[which][i].must_get, "a call for each descriptor that was ready",
                            "one that got no call",
                            "a change made the dispatch miss one, or a variable is static");
        }
    }
    selector_free(selectors[0]);
    selector_free(selectors[1]);
    for (size_t i = 0; i < SOCKETS; i++)
        close_probe(&sockets[i]);
}

/* ---- Fetches, on the learner's selector and the fake network ---- */

enum { TURNS_ENOUGH = 3000 };

#define LATER (3 * MILLISECOND) /* a few turns */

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

static void begin_fetching(void) {
    selector = selector_new();
    fake_network_forbid_blocking(expect_unregistered);
}

static void end_fetching(void) {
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

static void connects(void) {
    begin_fetching();
    expect_case("connect gives EINPROGRESS, and succeeds later");
    expect_connects(
        (struct fake_host){.addresses = {{LATER}}, .address_count = 2}, "1",
        "connect_next must call connect, take EINPROGRESS for a good start, and return");
    expect_case("connect returns 0 at once, for an IPv6 address");
    expect_connects((struct fake_host){.addresses = {{.is_ipv6 = true}}, .address_count = 2}, "1",
                    "a result of 0 is a success too");
    end_fetching();
}

static void next_address(void) {
    begin_fetching();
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
    end_fetching();
}

static void refused(void) {
    const char *cause = "with no address left, call transfer_fail with the last error, and finish";
    begin_fetching();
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
    end_fetching();
}

static void cancelled(void) {
    begin_fetching();
    struct fake_url *first = get((struct fake_host){.addresses = {{NEVER}}});
    struct fake_url *other = get((struct fake_host){.addresses = {{SECOND, ECONNREFUSED}}});
    expect_number("the number of sockets, for two fetches,", fake_network_open_sockets(), 2,
                  "each fetch keeps its socket until it is finished");
    expect_number("the number that are ready while both connect", turns(5), 0, NULL);
    cancel(first);
    expect_outcome(first, STATUS_OK, 0, "fetch_finish records no failure of its own");
    expect_outcome(run_to_end(other), STATUS_CONNECT, ECONNREFUSED,
                   "the two fetches share a static variable");
    end_fetching();
}

static void fetch_no_memory(void) {
    for (int nth = 1;; nth++) {
        begin_fetching();
        fault_inject("malloc selector_prepare_fd", nth, ENOMEM);
        struct fake_url *url = get((struct fake_host){.addresses = {{NEVER}}});
        bool has_failed = fault_clear();
        expect_case("of the calls of malloc and selector_prepare_fd in fetch_get, number %d fails",
                    nth);
        if (has_failed)
            expect_outcome(url, STATUS_NO_MEMORY, 0,
                           "if selector_prepare_fd or selector_register fails, that address has "
                           "failed, with errno as its error");
        else
            expect_that(fake_network_open_sockets() > 0, "an open socket", "none",
                        "when no call fails, a fetch keeps its socket while it connects");
        cancel(url);
        end_fetching();
        if (!has_failed)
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

static void fetches(void) {
    begin_fetching();
    expect_fetched(get((struct fake_host){.addresses = {{LATER}}, .reply = HELLO_REPLY}),
                   "after the request, wait for READ, and pass what comes to transfer_receive");
    expect_case("the server stays connected after its reply");
    expect_fetched(get((struct fake_host){.reply = HELLO_REPLY, .stays_open = true}),
                   "finish as soon as transfer_receive returns false");
    expect_case("a body of 300,000 bytes, some of them zero, that ends with a close");
    expect_fetched(get(host_with_body(300000)), "pass on each count from recv, and the 0 too");
    end_fetching();
}

static void in_pieces(void) {
    enum { URLS = 20 };
    struct fake_url *urls[URLS];
    begin_fetching();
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
    end_fetching();
}

static void failures(void) {
    const char *cause = "pass errno to transfer_fail, and finish the fetch";
    const int errors[] = {EPIPE, ECONNRESET};
    struct fake_host cut = {.reply = HELLO_REPLY, .reply_size = strlen(HELLO_REPLY) - 2};
    begin_fetching();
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
    end_fetching();
}

static void sleeps(void) {
    begin_fetching();
    expect_case("one server stops reading the request, and another takes it and is silent");
    struct fake_url *stuck = get((struct fake_host){.request_max = 10});
    struct fake_url *silent = get((struct fake_host){.stays_open = true});
    expect_number("the number of sockets that are ready", turns(20), 0,
                  "once the request has gone, wait for READ alone");
    expect_that(stuck->transfer && silent->transfer, "both fetches to go on waiting",
                "a fetch that has ended", "EAGAIN is not a failure");
    cancel(stuck);
    cancel(silent);
    end_fetching();
}

static void takes_turns(void) {
    struct fake_host host = host_with_body(0);
    host.is_endless = true;
    begin_fetching();
    struct fake_url *endless = get(host);
    expect_fetched(get((struct fake_host){.reply = HELLO_REPLY, .piece = 5}), NULL);
    cancel(endless);
    end_fetching();
}

/* ---- Step 7 ---- */

static void resume(struct fake_url *url) {
    url->is_full = false;
    transfer_may_read(url->transfer);
    fetch_resume(url->transfer);
}

static void pauses(void) {
    struct fake_host host = host_with_body(5000);
    host.piece = 100;
    host.piece_delay = MILLISECOND;
    begin_fetching();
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
    end_fetching();
}

#define RANGE "a descriptor may be beyond the end of the table, and new entries are not cleared"
#define MOVED "a handler may free an entry or move the table, so look each one up again"
#define GONE "after fetch_finish, neither the fetch nor the transfer may be used"
#define LOOPS "a loop over the addresses does not move on, or a handler waits in a loop"

const struct part parts[] = {
    {"table", table, 1, "descriptors are registered and unregistered", NULL,
     "the table starts empty, and selector_free may be given NULL", .step = 1},
    {"bad-arguments", bad_arguments, 1, "bad arguments are refused", NULL, RANGE, .step = 1},
    {"many", many, 1, "the table grows, and is freed", NULL, RANGE, .step = 1},
    {"no-memory", no_memory, 1, "a shortage of memory loses nothing", NULL,
     "keep the old table until you know that realloc or grow has worked", .step = 1},

    {"calls-back", calls_back, 2, "a ready descriptor's handler is called", .step = 2},
    {"events", events_passed, 1, "it gets the events that are ready and wanted", .step = 2},
    {"once", once, 1, "only the latest select is dispatched, and only once", .step = 2},
    {"many-ready", many_ready, 1, "many descriptors can be ready at once", .step = 2},
    {"failed-poll", failed_poll, 1, "a failure of poll or malloc is reported", NULL,
     "the result of malloc is used without a test for NULL", .step = 2},

    {"timeouts", timeouts, 2, "the timeout is turned into milliseconds", NULL,
     "cut a long timeout before you add to it", .step = 3},
    {"signal", signalled, 1, "a signal ends the wait, and is no failure", .step = 3},
    {"hang-ups", hang_ups, 1, "a hang-up or an error reaches the handler", .step = 3},
    {"wants-nothing", wants_nothing, 1, "but not a handler that wants nothing", .step = 3},

    {"modify", modifies, 1, "selector_modify changes the events", NULL, RANGE, .step = 4},
    {"set-handler", sets_handler, 1, "selector_set_handler changes the handler", NULL, RANGE,
     .step = 4},
    {"meddling", meddling, 2, "a handler may change the table", NULL, MOVED, .step = 4},
    {"model", against_model, 1, "two selectors follow thousands of random calls", NULL, MOVED,
     .step = 4},

    {"connects", connects, 1, "it connects, and does not wait", LOOPS, GONE, .step = 5},
    {"next-address", next_address, 2, "it goes on to the next address", LOOPS, GONE, .step = 5},
    {"refused", refused, 1, "it says why no address worked", LOOPS, GONE, .step = 5},
    {"cancelled", cancelled, 1, "fetch_finish ends one fetch, and leaves the others", LOOPS, GONE,
     .step = 5},
    {"cannot-register", fetch_no_memory, 1, "a failure to register ends the fetch", LOOPS, GONE,
     .step = 5},

    {"fetches", fetches, 1, "a page is fetched", LOOPS, GONE, .step = 6},
    {"pieces", in_pieces, 2, "20 fetches at once move a few bytes at a time", LOOPS, GONE,
     .step = 6},
    {"failures", failures, 1, "a failed send or recv is reported", LOOPS, GONE, .step = 6},
    {"sleeps", sleeps, 1, "the loop can sleep while the server is silent", LOOPS, GONE, .step = 6},
    {"takes-turns", takes_turns, 1, "a fast server holds up no other", LOOPS, GONE, .step = 6},

    {"pauses", pauses, 1, "a fetch pauses and resumes", LOOPS, GONE, .step = 7},
    {"fetcher", NULL, 4, "stage 2's program passes the harness", .step = 7,
     .scenarios = "one-url same-output slow-url-first barrier first-failure ipv6 long-url chunked "
                  "until-close cut-short sockets second-address no-such-name endless-drip "
                  "slow-connect unused-limit no-spinning thousand-at-once few-descriptors"},
    {0},
};
