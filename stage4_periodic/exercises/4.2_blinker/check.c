/* On the fake clock, with an interval of 100. */
#include "blinker.h"
#include "fake_time.h"
#include "part.h"

static struct blinker *blinker;
static void (*in_first_blink)(struct blinker *);

static void blink(void) {
    note("%lld", (long long)ioloop_time(loop));
    if (in_first_blink && ioloop_time(loop) == 100)
        in_first_blink(blinker);
}

static void begin(void) {
    open_loop_at_zero();
    blinker = blinker_new(loop, 100, blink);
    blinker_start(blinker);
}

static void expect_blinks(const char *times, const char *cause) {
    run_until(390);
    expect_notes("the times of the blinks", times, cause);
    blinker_free(blinker);
    close_loop();
}

static void restart(struct blinker *which) {
    blinker_stop(which);
    blinker_start(which);
}

static void plain(void) {
    begin();
    run_until(150);
    blinker_start(blinker);
    run_until(250);
    blinker_stop(blinker);
    blinker_stop(blinker);
    expect_blinks("100 200", "a second start, or a second stop, must change nothing");
}

static void stopped_inside(void) {
    in_first_blink = blinker_stop;
    begin();
    expect_blinks("100", "tick sets another timeout although the blink stopped it");
}

static void restarted(void) {
    begin();
    run_until(150);
    restart(blinker);
    expect_blinks("100 250 350", "the timeout from before the stop is still there");
}

static void restarted_inside(void) {
    in_first_blink = restart;
    begin();
    expect_blinks("100 200 300", "the start sets a timeout, and then tick sets another");
}

static void expect_nothing_sooner(int64_t timeout) {
    expect_number("the loop's wait, with nothing to do until 390,", timeout, 390,
                  "a timeout still points at the blinker that was freed");
}

static void freed(void) {
    begin();
    blinker_free(blinker);
    fake_clock_watch_waits(expect_nothing_sooner);
    run_until(390);
    close_loop();
}

#define CAUSE "a timeout runs after the blinker has been freed"

const struct part parts[] = {
    {"plain", plain, 0, "it blinks until it is stopped", CAUSE},
    {"stopped-inside", stopped_inside, 0, "a blink may stop it", CAUSE},
    {"restarted", restarted, 4, "stop and start leave one chain", CAUSE},
    {"restarted-inside", restarted_inside, 3, "so they do from inside a blink", CAUSE},
    {"freed", freed, 3, "nothing is left on the loop when it is freed", CAUSE},
    {0},
};
