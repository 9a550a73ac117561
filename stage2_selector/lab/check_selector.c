/* Steps 1 to 4: the selector's contract. These parts also run on each of the reference's back ends.
 * The order of the calls in a dispatch is free, so no part depends on it. */
#include "check.h"

#include "clock.h"
#include "fault.h"
#include "part.h"
#include "selector.h"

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

/* Since the last look, its handler has had one call with these events, or no call if they are 0. */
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

void table(void) {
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

void bad_arguments(void) {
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

void many(void) {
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

void no_memory(void) {
    begin();
    int count = open_copies();
    for (int i = 0; i < count; i++) {
        for (int nth = 1;; nth++) {
            fault_inject("malloc", nth, ENOMEM);
            int result = selector_register(selector, copies[i].fd, READ, record, &copies[i]);
            bool is_short = fault_clear();
            expect_result(is_short ? "selector_register, when memory is short,"
                                   : "selector_register",
                          result, is_short ? ENOMEM : 0,
                          "a failure must be reported, and must leave the table as it was");
            if (!is_short)
                break;
        }
    }
    for (int i = 0; i < count; i++)
        unwatch(copies[i].fd);
    finish();
    close_copies(count);
}

/* ---- Step 2 ---- */

void calls_back(void) {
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

void events_passed(void) {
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

void once(void) {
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

void many_ready(void) {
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

void failed_poll(void) {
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

void timeouts(void) {
    enum { DAYS_20 = 20 * 24 * 3600 * 1000 };
    const char *up = "divide by MILLISECOND, and round up", *cut = "cut it to 20 days first";
    const char *ever = "every negative timeout means \"for ever\"";
    const struct {
        int64_t timeout;
        int milliseconds;
        const char *cause;
    } cases[] = {{5 * SECOND, 5000, up},
                 {0, 0, "a timeout of 0 only looks"},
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

void signalled(void) {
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

void hang_ups(void) {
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

void wants_nothing(void) {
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

void modifies(void) {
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

void sets_handler(void) {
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

void meddling(void) {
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

void against_model(void) {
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
