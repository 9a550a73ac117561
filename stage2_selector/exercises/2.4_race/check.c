/* An attempt is one end of a pair of sockets, kept unwritable by a full buffer until its time
 * comes. The selector is the real one, and only its waits are simulated. */
#include "race.h"
#undef selector_select

#include "part.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { HEAD_START = 250, AT_ONCE = -1, SILENT = 100000 }; /* times here are in milliseconds */

static struct attempt {
    int takes, error;
    int ends[2];
    int64_t over_at; /* 0 until it is dialled */
    bool is_over;
} attempts[2];

static int64_t now, signal_at;
static int waits;

int64_t ioloop_clock(void) {
    return now;
}

int dial(int address) {
    static const char block[4096];
    expect_true((address == 0 || address == 1) && !attempts[address].over_at,
                "each of the addresses 0 and 1 to be dialled once at most", NULL);
    struct attempt *attempt = &attempts[address];
    note("dial%d@%lld", address, (long long)((now - SECOND) / MILLISECOND));
    attempt->over_at = now + attempt->takes * MILLISECOND;
    attempt->is_over = attempt->takes == AT_ONCE;
    errno = attempt->error;
    if (attempt->is_over)
        return -1;
    open_pair(attempt->ends);
    while (write(attempt->ends[0], block, sizeof block) > 0)
        continue;
    return attempt->ends[0];
}

/* The second may have got the first one's number. */
static int address_of(int fd) {
    return fd == attempts[1].ends[0];
}

int dial_error(int fd) {
    return attempts[address_of(fd)].is_over ? attempts[address_of(fd)].error : 0;
}

int simulated_select(struct selector *selector, int64_t timeout) {
    expect_true(++waits < 20, "a few waits",
                "it spins: a socket that is over is still registered, "
                "or the timeout is too short");
    int ready = selector_select(selector, 0);
    if (ready > 0)
        return ready;
    int64_t until = timeout < 0 ? NEVER : clock_after(now, timeout);
    until = signal_at > now && signal_at < until ? signal_at : until;
    for (struct attempt *each = attempts; each < attempts + 2; each++)
        until = each->over_at && !each->is_over && each->over_at < until ? each->over_at : until;
    expect_true(until != NEVER, "no wait for ever with nothing to wait for", NULL);
    now = until;
    for (struct attempt *each = attempts; each < attempts + 2; each++) {
        char block[4096];
        each->is_over |= each->over_at && each->over_at <= now;
        while (each->is_over && each->ends[1] && read(each->ends[1], block, sizeof block) > 0)
            continue;
    }
    return selector_select(selector, 0);
}

/* Returns the dials and the result, with their times. */
static const char *run_race(int first_takes, int first_error, int second_takes, int second_error) {
    attempts[0] = (struct attempt){.takes = first_takes, .error = first_error};
    attempts[1] = (struct attempt){.takes = second_takes, .error = second_error};
    now = SECOND;
    waits = 0;
    size_t noted = strlen(notes());
    struct selector *selector = selector_new();
    int before = count_open_descriptors(), fd = race(selector, HEAD_START * MILLISECOND);
    const char *result = fd < 0 ? strerror(errno) : format("won%d", address_of(fd));
    note("%s@%lld", result, (long long)((now - SECOND) / MILLISECOND));

    for (struct attempt *each = attempts; each < attempts + 2; each++) {
        expect_true(!each->ends[0] || selector_unregister(selector, each->ends[0]) < 0,
                    "nothing to be left in the selector", "unregister a socket before closing it");
        if (each->ends[1])
            close(each->ends[1]);
    }
    expect_true(fd < 0 || close(fd) == 0, "the winner to be open", NULL);
    expect_number("the other sockets left open", count_open_descriptors() - before, 0,
                  "a socket that lost or failed was not closed");
    selector_free(selector);
    return past_blanks(notes() + noted);
}

#define EVENTS "the events, at their milliseconds,"

static void first_is_quick(void) {
    expect_text(EVENTS, run_race(100, 0, 10, 0), "dial0@0 won0@100", "the first has a head start");
}

static void first_is_silent(void) {
    expect_text(EVENTS, run_race(SILENT, ETIMEDOUT, 30, 0), "dial0@0 dial1@250 won1@280",
                "the wait must end when the head start does");
    expect_case("a signal ends the first wait after 100 ms");
    signal_at = SECOND + 100 * MILLISECOND;
    expect_text(EVENTS, run_race(SILENT, ETIMEDOUT, 30, 0), "dial0@0 dial1@250 won1@280",
                "a wait can end early: go by the clock");
}

static void first_fails(void) {
    const char *cause = "once the first has failed, there is no reason to wait";
    expect_text(EVENTS, run_race(40, ECONNREFUSED, 30, 0), "dial0@0 dial1@40 won1@70", cause);
    expect_text(EVENTS, run_race(AT_ONCE, ENETUNREACH, 30, 0), "dial0@0 dial1@0 won1@30", cause);
    expect_text(EVENTS, run_race(40, ENETUNREACH, 30, ECONNREFUSED),
                format("dial0@0 dial1@40 %s@70", strerror(ECONNREFUSED)),
                "errno is the last failure's, and close can change errno");
}

static void first_is_slow(void) {
    const char *cause = "the first stays in the race, whatever becomes of the second";
    expect_text(EVENTS, run_race(300, 0, 500, 0), "dial0@0 dial1@250 won0@300", cause);
    expect_text(EVENTS, run_race(300, 0, 10, ECONNREFUSED), "dial0@0 dial1@250 won0@300", cause);
    expect_text(EVENTS, run_race(300, 0, AT_ONCE, ENETUNREACH), "dial0@0 dial1@250 won0@300",
                cause);
}

static void dead_heat(void) {
    expect_text(EVENTS, replaced(run_race(300, 0, 50, 0), "won1", "won0"),
                "dial0@0 dial1@250 won0@300", "either may win");
}

#define CAUSE "a loop goes round without calling selector_select, or a handler's arg is wrong"

const struct part parts[] = {
    {"first-is-quick", first_is_quick, 0, "the second is not dialled without need", CAUSE},
    {"first-is-silent", first_is_silent, 3, "it is dialled when the head start is over", CAUSE},
    {"first-fails", first_fails, 3, "or as soon as the first has failed", CAUSE},
    {"first-is-slow", first_is_slow, 2, "a slow first address can still win", CAUSE},
    {"dead-heat", dead_heat, 2, "if both connect in one turn, one is closed", CAUSE},
    {0},
};
