/* On the fake clock. The first wait is 10, and the longest 50. */
#include "fake_time.h"
#include "part.h"
#include "retry.h"

static int made, succeeds_at;
static int64_t takes, last_began;

static void report(void *retry) {
    retry_report(retry, made == succeeds_at);
}

static void attempt(struct retry *retry) {
    expect_true(ioloop_running(loop), "no attempt inside retry_start", NULL);
    if (++made <= 8)
        note("%lld", (long long)ioloop_time(loop));
    else
        expect_number(format("the wait before attempt %d", made), ioloop_time(loop) - last_began,
                      50, "the doubling has overflowed: limit the wait that you keep");
    last_began = ioloop_time(loop);
    if (takes > 0)
        ioloop_call_later(loop, takes, report, retry);
    else
        report(retry);
}

static void done(struct retry *retry, bool succeeded) {
    note_time(TEXT(succeeded ? "success" : "failure"));
    retry_free(retry);
}

static struct retry *begin(int attempts) {
    open_loop_at_zero();
    return retry_start(loop, (struct retry_plan){10, 50, attempts, attempt, done});
}

static void expect_events(const char *events, const char *cause) {
    run_until(1000000);
    expect_notes("the times of the attempts, with waits from 10 up to 50,", events, cause);
    close_loop();
}

static void first_succeeds(void) {
    succeeds_at = 1;
    begin(5);
    expect_events("0 success@0", NULL);
}

static void doubling(void) {
    succeeds_at = 6;
    begin(9);
    expect_events("0 10 30 70 120 170 success@170", "each failure is followed by a longer wait");
}

static void slow_attempts(void) {
    takes = 100;
    begin(3);
    expect_events("0 110 230 failure@330",
                  "attempts take 100: count from the report, and do not wait after the last");
}

static void hundreds(void) {
    begin(300);
    expect_events("0 10 30 70 120 170 220 270 failure@14870", NULL);
}

static void expect_nothing_sooner(int64_t timeout) {
    expect_true(timeout == 1000000 - ioloop_time(loop), "the loop to have nothing left to do",
                "a timeout still points at the retry that was freed");
}

static void called_off(void) {
    struct retry *retry = begin(9);
    run_until(35);
    expect_notes("the times of the attempts until 35", "0 10 30", NULL);
    retry_free(retry);
    retry_free(begin(9));
    fake_clock_watch_waits(expect_nothing_sooner);
    expect_events("0 10 30", "a callback cannot be called off, but a timeout of 0 can");
}

#define CAUSE "the retry is used after it is freed, or the doubling overflows"

const struct part parts[] = {
    {"first-succeeds", first_succeeds, 0, "a success ends it", CAUSE},
    {"doubling", doubling, 4, "the waits double, up to the longest", CAUSE},
    {"slow-attempts", slow_attempts, 2, "they count from each failure, and the last has none",
     CAUSE},
    {"hundreds", hundreds, 2, "the three-hundredth wait is still the longest", CAUSE},
    {"called-off", called_off, 2, "it may be freed while it waits, or before it begins", CAUSE},
    {0},
};
