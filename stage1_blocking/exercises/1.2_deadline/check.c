/* A simulated server sends some bytes at a steady pace, and then closes or falls silent. */
#include "deadline.h"
#include "part.h"

#include <string.h>

#define START (77 * SECOND)

static struct server_plan {
    int64_t gap;
    int bytes;
    bool closes;
} plan;
static int64_t now = START, timeout;
static int sent;

int64_t ioloop_clock(void) {
    return now;
}

int setsockopt(int fd, int level, int option, const void *value, socklen_t size) {
    const struct timeval *time = value;
    expect_true(fd == 3 && level == SOL_SOCKET && option == SO_RCVTIMEO && size == sizeof *time,
                "setsockopt to be given the socket, SO_RCVTIMEO and a struct timeval", NULL);
    expect_true(time->tv_sec >= 0 && time->tv_usec >= 0 && time->tv_usec < 1000000,
                "a timeout that is not negative, with tv_usec under 1,000,000", NULL);
    timeout = time->tv_sec * SECOND + time->tv_usec * MICROSECOND;
    return 0;
}

ssize_t recv(int fd, void *buffer, size_t size, int flags) {
    expect_true(fd == 3 && size > 0 && flags == 0, "recv to get the socket, room and no flags",
                NULL);
    if (sent == plan.bytes && plan.closes)
        return 0;
    int64_t next = sent < plan.bytes ? START + (sent + 1) * plan.gap : NEVER;
    if (timeout == 0 && next == NEVER)
        expect_failed(
            "the call to end", "a recv that would sleep for ever",
            "a timeout of zero means no timeout, and less than a microsecond became zero");
    if (timeout > 0 && next - now > timeout) {
        now += timeout;
        errno = EAGAIN;
        return -1;
    }
    now = next;
    *(char *)buffer = (char)('a' + sent++ % 26);
    return 1;
}

static void expect_timeout(struct server_plan server, const char *cause) {
    static char buffer[4096];
    plan = server;
    ssize_t result = receive_all(3, buffer, sizeof buffer, SECOND);
    int error = errno;
    expect_between("the microseconds taken, with a limit of one second,",
                   (now - START) / MICROSECOND, 1000000, 1000999, cause);
    expect_number("the result", result, -1, NULL);
    expect_text("errno", strerror(error), strerror(ETIMEDOUT), NULL);
}

static void prompt(void) {
    char buffer[10] = "";
    plan = (struct server_plan){300 * MILLISECOND, 3, true};
    expect_number("the result", receive_all(3, buffer, sizeof buffer, SECOND), 3, NULL);
    expect_text("the bytes", buffer, "abc", NULL);
}

static void silent(void) {
    expect_timeout((struct server_plan){0}, NULL);
}

static void dripping(void) {
    expect_timeout((struct server_plan){70 * MILLISECOND, 5000, false},
                   "the socket's timeout starts again at each recv");
}

static void falls_silent(void) {
    expect_timeout((struct server_plan){300 * MILLISECOND, 3, false},
                   "the last recv was given the whole limit, and not what was left of it");
}

static void last_moment(void) {
    expect_timeout((struct server_plan){SECOND - 300, 1, false}, "round what is left up, not down");
}

#define CAUSE "a loop never sees that the time is up"

const struct part parts[] = {
    {"prompt", prompt, 0, "a reply that comes in time is returned", CAUSE},
    {"silent", silent, 0, "a silent server times out", CAUSE},
    {"dripping", dripping, 4, "so does one that sends a byte every 70 ms", CAUSE},
    {"falls-silent", falls_silent, 3, "and one that falls silent after 0.9 s", CAUSE},
    {"last-moment", last_moment, 3, "and one that sends a byte 300 ns before the limit", CAUSE},
    {0},
};
