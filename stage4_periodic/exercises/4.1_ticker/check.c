/* On the fake clock. The ticker starts at 7, with an interval of 100. */
#include "fake_time.h"
#include "part.h"
#include "ticker.h"

static const int64_t *durations; /* of the calls, ending with -1 */
static int64_t hold_up;          /* how long another timeout takes, at 90 */

static void work(void) {
    note("%lld", (long long)ioloop_time(loop));
    if (*durations < 0)
        ioloop_stop(loop);
    else
        fake_clock_advance(*durations++);
}

static void hold_the_loop(void *arg) {
    (void)arg;
    fake_clock_advance(hold_up);
}

static void expect_calls(const int64_t *takes, const char *times, const char *cause) {
    open_loop_at_zero();
    fake_clock_set(7);
    durations = takes;
    struct ticker ticker = {loop, 100, work, 0};
    expect_number("ticker_start", ticker_start(&ticker), 0, NULL);
    ioloop_add_timeout(loop, 90, hold_the_loop, NULL);
    run();
    expect_notes("the calls' times, from a start at 7 with an interval of 100,", times, cause);
    close_loop();
}

static void no_work(void) {
    expect_calls((int64_t[]){0, 0, -1}, "107 207 307", NULL);
}

static void with_work(void) {
    expect_calls((int64_t[]){30, 30, -1}, "107 207 307", "the work's 30 is added to each interval");
}

static void late(void) {
    hold_up = 40;
    expect_calls((int64_t[]){0, 0, -1}, "130 207 307", "it counts from when the late call began");
}

static void overrun(void) {
    expect_calls(
        (int64_t[]){250, 100, 0, -1}, "107 407 607 707",
        "calls that take 250 and 100 must each be followed by the next beat after their end");
}

static void long_sleep(void) {
    hold_up = INT64_C(1000000000000000000);
    expect_calls((int64_t[]){0, -1}, "1000000000000000090 1000000000000000107", NULL);
}

#define CAUSE "missed beats are counted one at a time, where one division would do"

const struct part parts[] = {
    {"no-work", no_work, 0, "calls that take no time are on the beat", CAUSE},
    {"with-work", with_work, 4, "so are calls that take some", CAUSE},
    {"late", late, 3, "one late call does not move the rest", CAUSE},
    {"overrun", overrun, 2, "beats that are missed are skipped", CAUSE},
    {"long-sleep", long_sleep, 1, "even thirty years of them", CAUSE},
    {0},
};
