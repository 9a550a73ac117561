/* A simulated server sends pieces at a steady pace, and then falls silent, closes or fails. */
#include "deadline.h"
#include "part.h"

#include <string.h>

enum { CLOSES = -1, ROOM = 20000 };

#define TOO_SOON                                                                                   \
    "it gave up while time was left: the timeout or the time used is wrong, or errno is read "     \
    "after a recv that worked"

/* Times are counted from the start of the call. */
static struct plan {
    int64_t limit;
    int64_t gap;       /* the time before each piece */
    int pieces, size;  /* how many there are, and the bytes in each */
    int ending;        /* after the last: 0 for silence, CLOSES, or an errno value */
    int64_t pause;     /* the time between the last piece and that ending */
    int64_t tick;      /* the time that each reading of the clock takes */
    int64_t signal_at; /* if not 0, when a signal interrupts recv */
    int option_error;  /* if not 0, how setsockopt fails once the pieces have come */
    const char *cause; /* the likely one, if the call goes on for too long */
} plan;

static int64_t start = 77 * SECOND + 123456789, elapsed, ticked, timeout;
static int socket_fd = 2, received;
static char *room;

/* ---- The stubs ---- */

int64_t ioloop_clock(void) {
    elapsed += plan.tick;
    ticked += plan.tick;
    return start + elapsed;
}

static int fail(int error) {
    errno = error;
    return -1;
}

int setsockopt(int fd, int level, int option, const void *value, socklen_t size) {
    const struct timeval *time = value;
    expect_that(fd == socket_fd && level == SOL_SOCKET && option == SO_RCVTIMEO &&
                    size == sizeof *time,
                "setsockopt to be given the socket, SO_RCVTIMEO and a struct timeval",
                "other arguments", NULL);
    expect_that(time->tv_sec >= 0 && time->tv_usec >= 0, "a timeout that is not negative",
                "a negative one",
                "the deadline had passed by the latest reading of the clock, or an int overflowed");
    expect_between("tv_usec", time->tv_usec, 0, 999999,
                   "whole seconds go in tv_sec: round first, and then split the time in two");
    if (plan.option_error && elapsed >= plan.pieces * plan.gap && elapsed < plan.limit)
        return fail(plan.option_error);
    timeout = time->tv_sec * SECOND + time->tv_usec * MICROSECOND;
    return 0;
}

/* Time that went on reading the clock is not held against the answer. */
static void expect_not_late(void) {
    if (elapsed - ticked >= plan.limit + MILLISECOND)
        expect_failed(
            format("the call to end within 1 ms of its limit, %lld ns", (long long)plan.limit),
            format("that it went on until %lld ns", (long long)elapsed), plan.cause);
}

static char byte_at(int offset) {
    return (char)((offset + 1) % 7 ? 'a' + offset % 26 : '\0');
}

ssize_t recv(int fd, void *buffer, size_t size, int flags) {
    expect_that(fd == socket_fd && flags == 0, "recv to be given the socket, and no flags",
                "other arguments", NULL);
    expect_that(size > 0, "recv to be given some room", "a size of 0",
                "stop when the buffer is full");
    expect_not_late();
    bool has_more = received < plan.pieces * plan.size;
    int64_t next = has_more      ? (received / plan.size + 1) * plan.gap
                   : plan.ending ? plan.pieces * plan.gap + plan.pause
                                 : NEVER;
    int64_t gives_up = timeout > 0 ? elapsed + timeout : NEVER;
    if (plan.signal_at > elapsed && plan.signal_at < next && plan.signal_at < gives_up) {
        elapsed = plan.signal_at;
        return fail(EINTR);
    }
    if (next == NEVER && gives_up == NEVER)
        expect_failed("the call to end", "a recv that would sleep for ever",
                      plan.option_error ? "the failure of setsockopt was not noticed"
                                        : "the timeout was zero, and zero means no timeout");
    if (gives_up < next) {
        elapsed = gives_up;
        return fail(EAGAIN);
    }
    elapsed = next > elapsed ? next : elapsed;
    if (!has_more)
        return plan.ending == CLOSES ? 0 : fail(plan.ending);
    size_t count = 0;
    do
        ((char *)buffer)[count++] = byte_at(received++);
    while (count < size && received % plan.size != 0);
    return (ssize_t)count;
}

/* ---- One call ---- */

/* Each call has a new socket and a later start. errno holds an old value, as it may in real use. */
static ssize_t run(struct plan next_plan, size_t capacity) {
    plan = next_plan;
    expect_case("the limit is %lld ns, and %d pieces of %d bytes come %lld ns apart",
                (long long)plan.limit, plan.pieces, plan.size, (long long)plan.gap);
    start += elapsed + SECOND;
    elapsed = ticked = timeout = received = 0;
    socket_fd++;
    room = repeated("#", capacity + 1);
    errno = EAGAIN;
    ssize_t result = receive_all(socket_fd, room, capacity, plan.limit);
    expect_that(room[capacity] == '#', "nothing to be written past `capacity`",
                "a byte after the buffer that changed",
                "recv may have only the room that is left, and no NUL is added");
    expect_not_late();
    return result;
}

static void expect_reply(struct plan next_plan, size_t capacity, int size, const char *cause) {
    ssize_t result = run(next_plan, capacity);
    if (result < 0)
        expect_failed(format("%d bytes", size), format("-1: %s", strerror(errno)),
                      errno == ETIMEDOUT && elapsed < plan.limit ? TOO_SOON : cause);
    expect_number("the result", result, size, cause);
    for (int i = 0; i < size; i++)
        expect_number(format("byte %d", i), room[i], byte_at(i),
                      "each piece goes after those before it, and may hold NUL bytes");
}

/* The call may instead fail with the error that the plan injects. */
static void expect_timeout(struct plan next_plan) {
    ssize_t result = run(next_plan, ROOM);
    int injected = plan.signal_at ? EINTR : plan.option_error;
    if (result < 0 && injected && errno == injected)
        return;
    expect_errno("receive_all", result == -1, ETIMEDOUT,
                 "running out of time is ETIMEDOUT, even if some bytes came");
    if (elapsed < plan.limit)
        expect_failed(
            format("the call to wait for its whole limit, %lld ns", (long long)plan.limit),
            format("that it gave up after %lld ns", (long long)elapsed),
            plan.limit - elapsed < MILLISECOND
                ? "the timeout was rounded down, so EAGAIN came before the deadline"
                : TOO_SOON);
}

/* ---- The parts ---- */

static void prompt(void) {
    struct plan reply = {SECOND, 300 * MILLISECOND, 3, 5, .ending = CLOSES};
    expect_reply(reply, 100, 15, "the reply ends at the close, and not at a short recv");
    for (int capacity = 1; capacity <= 15; capacity++)
        expect_reply(reply, (size_t)capacity, capacity,
                     "fill the buffer to its last byte. That ends the call, and is not an error");
    reply.ending = 0;
    reply.cause = "a full buffer ends the call at once";
    expect_reply(reply, 15, 15, reply.cause);
    expect_reply((struct plan){SECOND, .ending = CLOSES}, 100, 0, "an empty reply is no error");
    expect_reply((struct plan){60 * SECOND, 19 * SECOND, 3, 5, .ending = CLOSES}, 100, 15,
                 TOO_SOON);
    reply = (struct plan){SECOND, SECOND - 300, 1, 5, .ending = CLOSES, .pause = 100};
    expect_reply(reply, 100, 5, TOO_SOON);
}

static void errors(void) {
    const char *cause = "a failure that is not a timeout ends the call, and keeps its own errno";
    const struct plan plans[] = {{SECOND, .ending = ENOTCONN, .cause = cause},
                                 {SECOND, MILLISECOND, 2, 5, .ending = ECONNRESET},
                                 {SECOND, .option_error = ENOTSOCK}};
    for (const struct plan *each = plans; each < plans + COUNT_OF(plans); each++)
        expect_errno("receive_all", run(*each, 100) == -1,
                     each->ending ? each->ending : each->option_error, cause);
}

static void silent(void) {
    const int64_t limits[] = {SECOND, 250 * MILLISECOND, 5500 * MILLISECOND, 2400 * SECOND};
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        expect_timeout((struct plan){limits[i], .cause = "the timeout is longer than the limit"});
}

static void dripping(void) {
    const char *cause = "the socket's timeout starts again at each recv";
    expect_timeout((struct plan){SECOND, 70 * MILLISECOND, 5000, 1, .cause = cause});
    expect_timeout((struct plan){7500 * MILLISECOND, 2 * SECOND, 5000, 3, .cause = cause});
    expect_timeout((struct plan){2 * MILLISECOND, 500, ROOM, 1,
                                 .cause = "bytes keep coming, so no recv ever times out: "
                                          "stop when the clock says that no time is left"});
}

static void falls_silent(void) {
    const char *cause = "the last recv was given more than the time that was left";
    expect_timeout((struct plan){SECOND, 300 * MILLISECOND, 3, 1, .cause = cause});
    expect_timeout((struct plan){SECOND, 300 * MILLISECOND, 3, 1, .ending = CLOSES,
                                 .pause = 102 * MILLISECOND, .cause = cause});
    random_seed(first_seed());
    for (int i = 0; i < 100; i++) {
        int64_t limit = random_below(5000) * MILLISECOND + 1 + random_below(1000000);
        int64_t gap = 1 + limit / 1000 * random_below(500);
        expect_timeout((struct plan){limit, gap, (int)random_below(6), 4, .cause = cause});
    }
    expect_timeout((struct plan){SECOND, .signal_at = 400 * MILLISECOND,
                                 .cause = "after EINTR, recv was given the old timeout"});
    expect_timeout((struct plan){SECOND, 300 * MILLISECOND, 1, 1, .option_error = EBADF,
                                 .cause = "a later setsockopt failed, and that was not noticed"});
}

static void last_moment(void) {
    const char *cause = "what is left was rounded up by too much";
    const int64_t limits[] = {0, 1, 999, 1001, SECOND - 1, 2 * SECOND - 500, 3 * SECOND + 1};
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        expect_timeout((struct plan){limits[i], .cause = cause});
    for (int64_t early = 0; early <= 3000; early += 100) {
        expect_timeout((struct plan){SECOND, SECOND - early, 1, 1, .cause = cause});
        expect_timeout((struct plan){SECOND, SECOND - early, 1, 1, .tick = 700, .cause = cause});
    }
}

#define SPINS "a loop goes round without calling recv, or goes on after a close or an error"

const struct part parts[] = {
    {"prompt", prompt, 0, "a reply that comes in time is returned", SPINS},
    {"errors", errors, 0, "a call that fails keeps its errno", SPINS},
    {"silent", silent, 0, "a silent server times out", SPINS},
    {"dripping", dripping, 4, "a server that never stops sending times out", SPINS},
    {"falls-silent", falls_silent, 3, "one that sends a little and falls silent times out", SPINS},
    {"last-moment", last_moment, 3, "the limit holds when only nanoseconds are left", SPINS},
    {0},
};
