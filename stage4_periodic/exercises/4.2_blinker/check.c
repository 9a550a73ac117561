/* On the fake clock. In all but the last part, the interval is 100. */
#include "part.h" /* first, since no_periodic.h repeats one of its declarations */

#include "blinker.h"

#include "fake_time.h"
#include "loop_state.h"

static void free_blinker(struct blinker *which) {
    blinker_free(which);
    stub_expect_no_stale_timeout();
}

/* A timeout that does nothing may still run out, for one interval. */
static void expect_idle_after(int64_t interval) {
    run_until(loop_time() + interval);
    run_until_idle("the blinker goes on setting timeouts while it is stopped");
}

/* ---- One blinker, and a list of the times ---- */

static struct blinker *blinker;
static void (*in_first_blink)(struct blinker *);

static void blink(void) {
    expect_that(loop_time() < 2000, "the blinks to stop", "blinks after time 2000",
                "a chain of timeouts has no end");
    note("%lld", (long long)loop_time());
    void (*action)(struct blinker *) = in_first_blink;
    in_first_blink = NULL;
    if (action)
        action(blinker);
}

static void begin(void) {
    open_loop_at_zero();
    blinker = blinker_new(loop, 100, blink);
    expect_that(blinker, "blinker_new to succeed", "NULL", NULL);
    blinker_start(blinker);
}

static void expect_blinks(const char *times, const char *cause) {
    run_until(390);
    expect_notes("the times of the blinks", times, cause);
    blinker_stop(blinker);
    expect_idle_after(100);
    expect_notes("the times of the blinks, with a stop at 390,", times,
                 "blinker_stop has the handle of an earlier timeout");
    free_blinker(blinker);
    expect_idle_after(100);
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
    expect_blinks("100 200", "a second start at 150 must change nothing, and the stop at 250 must "
                             "end the blinks: keep the handle in an ioloop_timeout");
}

static void made(void) {
    open_loop_at_zero();
    fault_inject("malloc", 1, ENOMEM);
    blinker = blinker_new(loop, 100, blink);
    if (fault_clear()) {
        expect_that(!blinker, "NULL when memory is short", "a blinker",
                    "malloc's result is ignored");
        blinker = blinker_new(loop, 100, blink);
    }
    expect_blinks("", "a new blinker is stopped");
}

static void stopped_inside(void) {
    in_first_blink = blinker_stop;
    begin();
    expect_blinks("100", "tick sets another timeout although the blink stopped it");
}

static void started_inside(void) {
    in_first_blink = blinker_start;
    begin();
    expect_blinks("100 200 300", "during a blink it is still started, so a start changes nothing");
}

static void restarted(void) {
    begin();
    run_until(150);
    restart(blinker);
    expect_blinks("100 250 350", "the timeout from before the stop is still there, or the start "
                                 "at 150 does not set a new one");
}

static void restarted_inside(void) {
    in_first_blink = restart;
    begin();
    expect_blinks("100 200 300", "the start sets a timeout, and then tick sets another");
}

static void freed(void) {
    for (int stops = 0; stops <= 1; stops++) {
        expect_case(stops ? "it is stopped and then freed" : "it is freed while it is started");
        begin();
        run_until(150);
        if (stops)
            blinker_stop(blinker);
        free_blinker(blinker);
        expect_idle_after(100);
        expect_notes("the times of the blinks", stops ? "100 100" : "100", "free must stop it");
        close_loop();
    }
}

/* ---- Two blinkers, against a model ---- */

#define TICK (IOLOOP_SECOND / 2) /* every time is a multiple of this, so that some are equal */

static struct model {
    struct blinker *blinker;
    int64_t interval, due; /* due is 0 while it is stopped */
} models[] = {{.interval = 3 * TICK}, {.interval = 10 * TICK}};

#define CHAINS "two blinkers share a static, a time is kept in an int, or an old timeout runs"

static void start_or_stop(void) {
    struct model *model = &models[random_below(2)];
    if (random_below(3) == 0) {
        blinker_stop(model->blinker);
        model->due = 0;
    } else {
        blinker_start(model->blinker);
        model->due = model->due ? model->due : loop_time() + model->interval;
    }
}

static void blink_of(struct model *model) {
    expect_that(model->due, "no blink while it is stopped", "a blink after the stop", CHAINS);
    expect_number("the time of a blink", loop_time(), model->due, CHAINS);
    model->due += model->interval;
    while (random_below(2) == 0)
        start_or_stop();
}

static void blink_first(void) {
    blink_of(&models[0]);
}

static void blink_second(void) {
    blink_of(&models[1]);
}

static void make(int which) {
    struct model *model = &models[which];
    model->blinker = blinker_new(loop, model->interval, which ? blink_second : blink_first);
    model->due = 0;
}

static void act(void *arg) {
    (void)arg;
    for (int i = 0; i < 2; i++) {
        expect_that(!models[i].due || models[i].due >= loop_time(), "every blink to come",
                    "a blink that was missed",
                    "a start did nothing, or a stop removed the other blinker's timeout");
        if (random_below(20) == 0) {
            free_blinker(models[i].blinker);
            make(i);
        }
    }
    while (random_below(3) > 0)
        start_or_stop();
}

static void two_at_random(void) {
    open_loop_at_zero();
    fake_clock_set(LONG_UPTIME);
    random_seed(1);
    expect_case("blinkers of 1.5 s and 5 s are started, stopped and freed at random");
    make(0);
    make(1);
    for (int i = 0; i < 2000; i++) {
        int64_t when = loop_time() + (1 + random_below(6)) * TICK;
        ioloop_add_timeout(loop, when, act, NULL);
        run_until(when);
    }
    for (int i = 0; i < 2; i++) {
        free_blinker(models[i].blinker);
        models[i].due = 0;
    }
    expect_idle_after(models[1].interval);
    close_loop();
}

#define STUCK "a timeout is set again and again with no delay"

const struct part parts[] = {
    {"plain", plain, 0, "it blinks until it is stopped", STUCK},
    {"made", made, 0, "a new one is stopped, and a failure is reported", STUCK},
    {"stopped-inside", stopped_inside, 0, "a blink may stop it", STUCK},
    {"started-inside", started_inside, 0, "a start inside a blink changes nothing", STUCK},
    {"restarted", restarted, 3, "stop and start leave one chain", STUCK},
    {"restarted-inside", restarted_inside, 2, "so they do from inside a blink", STUCK},
    {"freed", freed, 3, "nothing uses it after it is freed", STUCK},
    {"two-at-random", two_at_random, 2, "two blinkers obey any order of calls", STUCK},
    {0},
};
