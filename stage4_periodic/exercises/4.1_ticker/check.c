/* On the fake clock. In the first parts, the ticker starts at 7 with an interval of 100. The loop
 * is never closed, since a ticker cannot be stopped. */
#include "part.h" /* first, since no_periodic.h repeats one of its declarations */

#include "ticker.h"

#include "fake_time.h"
#include "loop_state.h"

#define MS IOLOOP_MILLISECOND

static struct ticker tickers[3];

static void start(int which, int64_t interval, void (*function)(void)) {
    tickers[which] = (struct ticker){loop, interval, function, .beat = 12345};
    expect_number("ticker_start", ticker_start(&tickers[which]), 0, NULL);
}

/* ---- One ticker, and a list of the times ---- */

static const int64_t *durations; /* of the calls, ending with -1 */
static int64_t blocked_for;      /* how long another timeout takes, at 90 */

static void work(void) {
    expect_that(ioloop_running(loop), "no call inside ticker_start",
                "a call before the loop started", "the first beat is one interval after the start");
    note("%lld", (long long)loop_time());
    if (*durations < 0)
        ioloop_stop(loop);
    else
        fake_clock_advance(*durations++);
}

static void block_the_loop(void *arg) {
    (void)arg;
    fake_clock_advance(blocked_for);
}

static void expect_calls(const int64_t *call_durations, const char *times, const char *cause) {
    open_loop_at_zero();
    fake_clock_set(7);
    durations = call_durations;
    start(0, 100, work);
    ioloop_add_timeout(loop, 90, block_the_loop, NULL);
    run_until(blocked_for + 5000);
    expect_notes("the calls' times, from a start at 7 with an interval of 100,", times, cause);
}

static void no_work(void) {
    expect_calls((int64_t[]){0, 0, -1}, "107 207 307", "the beats are counted from the start");
}

static void no_memory(void) {
    open_loop_at_zero();
    tickers[0] = (struct ticker){loop, 100, work, 0};
    fault_inject(FAULT_ALLOCATIONS, 1, ENOMEM);
    int result = ticker_start(&tickers[0]);
    if (fault_clear())
        expect_number("ticker_start, when memory is short,", result, -1,
                      "a timeout that could not be set has the handle 0");
    close_loop();
}

static void with_work(void) {
    expect_calls((int64_t[]){30, 30, -1}, "107 207 307", "the work's 30 is added to each interval");
}

static void late(void) {
    blocked_for = 40;
    expect_calls((int64_t[]){0, 0, -1}, "130 207 307",
                 "the next call is counted from the late one, and not from its beat");
}

static void overrun(void) {
    expect_calls((int64_t[]){250, 100, 0, 200, 99, -1}, "107 407 607 707 1007 1107",
                 "the calls take 250, 100, 0, 200 and 99: each must be followed by the first beat "
                 "that is later than its end");
}

/* ---- Several tickers, against a model ---- */

static int64_t due[COUNT_OF(tickers)], work_ended;

static void tick(int which) {
    int64_t interval = tickers[which].interval;
    expect_case("a ticker with an interval of %lld ns, beside two others", (long long)interval);
    expect_number("the time of its call", loop_time(),
                  due[which] > work_ended ? due[which] : work_ended,
                  "tickers share a static variable, or a time is kept in an int or a double");
    if (random_below(3) == 0)
        fake_clock_advance(random_below(5) * interval / 2 + random_below(3));
    work_ended = loop_time();
    while (due[which] <= work_ended)
        due[which] += interval;
}

static void tick_first(void) {
    tick(0);
}

static void tick_second(void) {
    tick(1);
}

static void tick_third(void) {
    tick(2);
}

static void sleep_for_a_month(void *arg) {
    (void)arg;
    fake_clock_advance(30 * DAY);
    work_ended = loop_time();
}

static void several(void) {
    const int64_t intervals[] = {IOLOOP_SECOND, 2500 * MS + 1, 7 * IOLOOP_SECOND};
    void (*const functions[])(void) = {tick_first, tick_second, tick_third};
    open_loop_at_zero();
    fake_clock_set(LONG_UPTIME);
    random_seed(1);
    expect_case("three tickers have intervals of 1, 2.5 and 7 seconds");
    for (int i = 0; i < 3; i++) {
        due[i] = loop_time() + intervals[i];
        start(i, intervals[i], functions[i]);
        run_until(loop_time() + 333 * MS);
    }
    run_until(loop_time() + HOUR / 4);
    ioloop_add_callback(loop, sleep_for_a_month, NULL);
    run_until(loop_time() + 30 * DAY + HOUR / 4);
    for (int i = 0; i < 3; i++)
        expect_that(due[i] + 60 * IOLOOP_SECOND > loop_time(), "every ticker to go on",
                    "a minute with no call",
                    "its timeout is not set again, or is set far too late");
}

/* ---- A clock that moves ---- */

enum { READING = 50, LATENESS_MAX = 20 * READING };

static int64_t beats;

static void count_beat(void) {
    expect_between(format("the nanoseconds by which call %lld is late", (long long)beats + 1),
                   ioloop_time(loop) - (beats + 1) * MS, 0, LATENESS_MAX,
                   "each reading of the clock takes 50 ns, and they add up: work each beat out "
                   "from the one before");
    beats++;
}

static void moving_clock(void) {
    open_loop_at_zero();
    stub_set_clock_step(READING);
    start(0, MS, count_beat);
    run_until(300 * MS + MS / 2);
    expect_number("the calls", beats, 300, "the ticker has stopped");
}

#define STUCK "the next deadline is not in the future, or the search for it never ends"

const struct part parts[] = {
    {"no-work", no_work, 0, "calls that take no time are on the beat", STUCK},
    {"no-memory", no_memory, 0, "ticker_start reports a failure", STUCK},
    {"with-work", with_work, 3, "calls that take some time are on the beat too", STUCK},
    {"late", late, 2, "one late call does not move the rest", STUCK},
    {"overrun", overrun, 2, "beats that are missed are skipped", STUCK},
    {"several", several, 2, "three tickers keep their beats, even through a month's sleep", STUCK},
    {"moving-clock", moving_clock, 1, "the time between two readings does not add up", STUCK},
    {0},
};
