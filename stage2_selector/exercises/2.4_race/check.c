/* An attempt is one end of a pair of sockets, kept unwritable by a full buffer until its time
 * comes. The selector is the real one, and only its waits are simulated. */
#include "race.h"
#undef selector_select
#undef close

#include "check_system.h"
#include "checked_close.h"

#include <fcntl.h>
#include <string.h>

enum { AT_ONCE = -1, SILENT = 120000, WAITS_MAX = 20 };

static struct plan {
    struct {
        int delay, error; /* in milliseconds, or AT_ONCE; 0 or an errno value */
    } addresses[2];
    int64_t head_start;
    int64_t signals[3]; /* when a wait ends early; 0 for none */
    int64_t tick;       /* the time that each reading of the clock takes */
} plan;

static struct attempt {
    bool is_dialled;
    int ends[2], error;
    int64_t over_at;
    int rank; /* 0 until it is over. It is higher for a later end, and equal within one turn. */
} attempts[2];

static int64_t start = 77 * SECOND + 123456789, now; /* `now` is counted from `start` */
static int64_t ticked; /* the time spent reading the clock, which does not count as being late */
static int waits, latest_rank;
static const char *history;

static const char *in_words(int64_t time) {
    return format("%.12g ms", (double)time / MILLISECOND);
}

static void log_event(const char *event) {
    history = format("%s; %s at %s", history, event, in_words(now));
    expect_case("%s", history);
}

/* ---- The model: when each step is due ---- */

static int64_t earlier(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static int64_t connects_at(int address) {
    const struct attempt *attempt = &attempts[address];
    return attempt->is_dialled && !attempt->error ? attempt->over_at : NEVER;
}

static int64_t second_due_at(void) {
    if (connects_at(0) <= plan.head_start)
        return NEVER;
    return earlier(plan.head_start, attempts[0].over_at);
}

static int64_t result_due_at(void) {
    if (attempts[0].error && attempts[1].error)
        return attempts[attempts[1].over_at > attempts[0].over_at].over_at;
    return earlier(connects_at(0), connects_at(1));
}

static void expect_by(int64_t due, const char *step, const char *cause) {
    if (now - ticked - MILLISECOND >= due)
        expect_failed(format("%s at %s", step, in_words(due)),
                      now == NEVER ? "a wait for ever" : format("a wait until %s", in_words(now)),
                      cause);
}

static void expect_not_late(void) {
    expect_that(attempts[0].is_dialled, "address 0 to be dialled first", "no dial(0)", NULL);
    if (!attempts[1].is_dialled)
        expect_by(
            second_due_at(), "address 1 to be dialled",
            second_due_at() < plan.head_start
                ? "once the first has failed, there is no reason to wait"
                : "the wait must end when the head start does, and a negative one never ends");
    expect_by(result_due_at(), "race to return",
              attempts[0].error && attempts[1].error
                  ? "when both have failed, there is nothing to wait for"
                  : "a socket that has connected is not noticed, or it waits for the other too");
}

static bool has_woken_early(void) {
    return (plan.signals[0] && plan.signals[0] <= now) ||
           (plan.signals[1] && plan.signals[1] <= now);
}

/* ---- The stubs ---- */

int64_t ioloop_clock(void) {
    now += plan.tick;
    ticked += plan.tick;
    return start + now;
}

int dial(int address) {
    static const char block[4096];
    log_event(format("dial(%d)", address));
    expect_that((address == 0 || address == 1) && !attempts[address].is_dialled,
                "each of the addresses 0 and 1 to be dialled once at most",
                "a second dial, or another address",
                "a socket of -1 can mean \"not dialled yet\" or \"failed\": keep a flag");
    if (address == 1) {
        expect_not_late();
        expect_that(second_due_at() != NEVER || now < plan.head_start, "no dial of address 1",
                    "dial(1)",
                    "address 0 has connected: look at the sockets before looking at the clock");
        expect_that(
            now >= second_due_at(), "address 0 to get its whole head start", "an early dial(1)",
            has_woken_early() ? "a wait can end early, so go by the clock"
                              : "the head start is rounded down, or does not fit in its variable");
    }
    struct attempt *attempt = &attempts[address];
    int delay = plan.addresses[address].delay;
    *attempt = (struct attempt){true, {-1, -1}, plan.addresses[address].error, now, 0};
    if (delay == AT_ONCE) {
        attempt->rank = ++latest_rank;
        errno = attempt->error;
        return -1;
    }
    attempt->over_at += delay * MILLISECOND;
    open_pair(attempt->ends);
    while (write(attempt->ends[0], block, sizeof block) > 0)
        continue;
    return attempt->ends[0];
}

/* The second may have got the first one's number. */
static const struct attempt *attempt_of(int fd) {
    const struct attempt *attempt = &attempts[fd == attempts[1].ends[0]];
    return fd == attempt->ends[0] && fcntl(fd, F_GETFD) >= 0 ? attempt : NULL;
}

int dial_error(int fd) {
    const struct attempt *attempt = attempt_of(fd);
    return !attempt ? EBADF : attempt->rank ? attempt->error : 0;
}

/* Makes each socket whose time has come writable. */
static void end_attempts(void) {
    latest_rank++;
    for (struct attempt *each = attempts; each < attempts + 2; each++) {
        if (!each->is_dialled || each->rank || each->over_at > now)
            continue;
        each->rank = latest_rank;
        char block[4096];
        while (read(each->ends[1], block, sizeof block) > 0)
            continue;
    }
}

static int64_t next_event(void) {
    int64_t next = NEVER;
    for (size_t i = 0; i < COUNT_OF(plan.signals); i++)
        next = plan.signals[i] > now ? earlier(next, plan.signals[i]) : next;
    for (struct attempt *each = attempts; each < attempts + 2; each++)
        next = each->is_dialled && !each->rank ? earlier(next, each->over_at) : next;
    return next;
}

int simulated_select(struct selector *selector, int64_t timeout) {
    end_attempts();
    int ready = selector_select(selector, 0);
    expect_that(WAITS_MAX > ++waits, "only a few waits", "20 waits",
                ready > 0 ? "it spins: a socket whose attempt is over is still registered"
                          : "it spins: the timeout is 0, or is much shorter than it could be");
    if (ready == 0) {
        now = earlier(next_event(), timeout < 0 ? NEVER : clock_after(now, timeout));
        expect_not_late();
        end_attempts();
        ready = selector_select(selector, 0);
    }
    errno = EINTR;
    return ready;
}

/* ---- One race ---- */

static void expect_result(int fd, int error) {
    if (fd >= 0) {
        const struct attempt *winner = attempt_of(fd);
        expect_that(winner, "the result to be an open socket from dial",
                    "a closed descriptor, or some other one", "the winner was closed");
        expect_that(winner->rank, "the result to be connected", "a socket that is still connecting",
                    "its attempt is not over yet");
        expect_that(!winner->error, "the result to be connected", "a socket whose connect failed",
                    "a socket is also writable when its connect has failed: ask dial_error");
        close(fd);
        return;
    }
    expect_that(attempts[1].is_dialled, "address 1 to be dialled before it gives up",
                "-1, and no dial(1)", "one failure does not end the race");
    expect_that(attempts[0].rank && attempts[1].rank && attempts[0].error && attempts[1].error,
                "-1 only when both have failed", "-1 while one could still connect",
                "each stays in the race when the other fails");
    const struct attempt *last = &attempts[attempts[1].rank > attempts[0].rank];
    if (attempts[0].rank != attempts[1].rank || error != attempts[1].error)
        expect_text("errno", strerror(error), strerror(last->error),
                    error == EBADF || error == EINTR
                        ? "another call changed errno: set it last"
                        : "it is the error of the one that failed last");
}

static const char *describe(int address) {
    int delay = plan.addresses[address].delay;
    return format("address %d %s %s", address, plan.addresses[address].error ? "fails" : "connects",
                  delay == AT_ONCE ? "at once" : format("after %d ms", delay));
}

static void race_on(const char *backend) {
    attempts[0] = attempts[1] = (struct attempt){.ends = {-1, -1}};
    start += now + SECOND;
    now = ticked = waits = 0;
    history = format("the head start is %s, %s, and %s%s", in_words(plan.head_start), describe(0),
                     describe(1), plan.signals[0] ? "; signals end some waits early" : "");
    expect_case("%s", history);
    dup2(STDERR_FILENO, 0); /* so that the number 0 goes to a socket, and not to the selector */
    struct selector *selector = checked_selector_new(backend);
    close(0);
    int before = count_open_descriptors();

    int fd = race(selector, plan.head_start), error = errno;
    log_event(format("returned %d", fd));
    expect_not_late();
    expect_result(fd, error);
    for (struct attempt *each = attempts; each < attempts + 2; each++) {
        if (each->ends[1] >= 0)
            close(each->ends[1]);
    }
    expect_open_descriptors(before, "a socket that lost or failed was not closed");
    checked_selector_free();
    for (struct attempt *each = attempts; each < attempts + 2; each++) {
        if (each->ends[0] >= 0)
            close(each->ends[0]); /* if it was leaked, the next race needs its number */
    }
}

static void run_plan(struct plan next_plan) {
    plan = next_plan;
    race_on("");
    race_on("select");
}

static void run(int first_delay, int first_error, int second_delay, int second_error) {
    run_plan((struct plan){{{first_delay, first_error}, {second_delay, second_error}},
                           250 * MILLISECOND});
}

/* ---- The parts ---- */

static void first_is_quick(void) {
    run(100, 0, 10, 0);
    run(249, 0, 10, 0);
    run(250, 0, 10, 0);
    run_plan((struct plan){{{4900, 0}, {10, 0}}, 5 * SECOND, {SECOND, 2 * SECOND}});
}

static void first_is_silent(void) {
    struct plan silent = {{{SILENT, ETIMEDOUT}, {30, 0}}};
    const int64_t head_starts[] = {250 * MILLISECOND, 0, 1, 1500 * MICROSECOND, 5 * SECOND + 1};
    for (size_t i = 0; i < COUNT_OF(head_starts); i++) {
        silent.head_start = head_starts[i];
        run_plan(silent);
    }
    silent.head_start = 250 * MILLISECOND;
    silent.signals[0] = 100 * MILLISECOND;
    silent.signals[2] = 260 * MILLISECOND;
    silent.tick = 700;
    for (int64_t early = -1000; early <= 3000; early += 250) {
        silent.signals[1] = silent.head_start - early;
        run_plan(silent);
    }
}

static void first_fails(void) {
    run(40, ECONNREFUSED, 30, 0);
    run(40, ECONNREFUSED, 500, 0);
    run(AT_ONCE, ENETUNREACH, 30, 0);
    run(250, ECONNREFUSED, 30, 0);
    run(40, ENETUNREACH, 30, ECONNREFUSED);
    run(40, ECONNREFUSED, AT_ONCE, ENETUNREACH);
    run(AT_ONCE, ENETUNREACH, 30, ECONNREFUSED);
    run(AT_ONCE, ENETUNREACH, AT_ONCE, EHOSTUNREACH);
}

static void first_is_slow(void) {
    run(300, 0, 500, 0);
    run(3000, 0, 10, ECONNREFUSED);
    run(3000, 0, AT_ONCE, ENETUNREACH);
    run(300, ECONNREFUSED, 500, 0);
    run(300, ETIMEDOUT, 10, ECONNREFUSED);
    run(300, ETIMEDOUT, AT_ONCE, ENETUNREACH);
    run(300, ETIMEDOUT, 500, ECONNREFUSED);
}

static void dead_heat(void) {
    run(300, 0, 50, 0);
    run(300, ECONNREFUSED, 50, 0);
    run(300, 0, 50, ECONNREFUSED);
    run(300, ETIMEDOUT, 50, ECONNREFUSED);
}

/* Times are multiples of 50 ms, so that events often fall together. */
static void mixed(void) {
    random_seed(first_seed());
    for (int round = 0; round < 100; round++) {
        struct plan next = {.head_start = 50 * MILLISECOND * random_below(5)};
        for (int i = 0; i < 2; i++) {
            int error = random_below(2) ? 0 : i == 0 ? ETIMEDOUT : ECONNREFUSED;
            next.addresses[i].error = error;
            next.addresses[i].delay =
                error && random_below(4) == 0 ? AT_ONCE : 50 + 50 * (int)random_below(6);
            next.signals[i] = 25 * MILLISECOND * random_below(16);
        }
        run_plan(next);
    }
}

#define SPINS "a loop goes round without calling selector_select, or it waits in some other call"

const struct part parts[] = {
    {"first-is-quick", first_is_quick, 0, "the second is not dialled without need", SPINS},
    {"first-is-silent", first_is_silent, 3, "it is dialled when the head start is over", SPINS},
    {"first-fails", first_fails, 2, "it is dialled as soon as the first has failed", SPINS},
    {"first-is-slow", first_is_slow, 2, "a slow first address stays in the race", SPINS},
    {"dead-heat", dead_heat, 2, "both attempts may end in one turn", SPINS},
    {"mixed", mixed, 1, "connects, failures and signals may come in any order", SPINS},
    {0},
};
