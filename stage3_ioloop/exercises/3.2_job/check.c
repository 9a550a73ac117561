/* A socket is always ready, so its handler runs in every turn, and shows when the loop had one. */
#include "fake_time.h"
#include "job.h"
#include "part.h"

#define MS IOLOOP_MILLISECOND

static int64_t (*cost_of)(size_t step);
static int64_t served_at, longest_hold, busy;
static size_t steps_done, turns, dones;

static void step(size_t number) {
    expect_number("the step's number", (long)number, (long)steps_done++, NULL);
    int64_t held = ioloop_time(loop) - served_at;
    longest_hold = held > longest_hold ? held : longest_hold;
    busy += cost_of(number);
    fake_clock_advance(cost_of(number));
}

static void done(void) {
    dones++;
    ioloop_stop(loop);
}

static void serve(int fd, unsigned events, void *arg) {
    (void)fd, (void)events, (void)arg;
    served_at = ioloop_time(loop);
    turns++;
}

static void forbid_sleep(int64_t timeout) {
    expect_number("the length of a wait while the job is unfinished", timeout, 0,
                  "the rest of the job should be queued to run as soon as possible");
}

static void run_job(size_t steps, int64_t (*cost)(size_t)) {
    int ends[2];
    open_loop_at_zero();
    open_pair(ends);
    must(ioloop_add_handler(loop, ends[0], IOLOOP_WRITE, serve, NULL) == 0, "add a handler");
    fake_clock_watch_waits(forbid_sleep);
    cost_of = cost;
    struct job job = {loop, steps, step, done, 0};
    expect_number("job_start", job_start(&job), 0, NULL);
    expect_number("the steps done inside job_start", (long)steps_done, 0, NULL);
    run();
    expect_number("the steps done", (long)steps_done, (long)steps, NULL);
    expect_number("the calls of done", (long)dones, 1, NULL);
    close_loop();
}

static void expect_fair(const char *cause) {
    expect_between("the most microseconds since the loop's last turn, as a step began,",
                   longest_hold / 1000, 0, SLICE / 1000, cause);
}

static int64_t steady(size_t number) {
    (void)number;
    return MS;
}

static int64_t tiny(size_t number) {
    (void)number;
    return 1000;
}

static int64_t uneven(size_t number) {
    return number / 100 % 2 ? 7 * MS : 1000;
}

static void finishes(void) {
    run_job(25, steady);
}

static void yields(void) {
    run_job(1000, steady);
    expect_fair("a callback holds the loop until it returns");
}

static void by_the_clock(void) {
    run_job(1000, uneven);
    expect_fair("a fixed number of steps can take any length of time");
}

static void thrifty(void) {
    run_job(100000, tiny);
    expect_fair(NULL);
    expect_between("the turns in 100 ms of tiny steps", (long)turns, 1, busy / (SLICE / 10),
                   "it goes back to the loop too often");
}

#define CAUSE "the job calls itself, or neither queues its rest nor calls done"

const struct part parts[] = {
    {"finishes", finishes, 0, "every step is done once, in order", CAUSE},
    {"yields", yields, 4, "a socket is served while the job runs", CAUSE},
    {"by-the-clock", by_the_clock, 3, "however long the steps take", CAUSE},
    {"thrifty", thrifty, 3, "tiny steps share a turn", CAUSE},
    {0},
};
