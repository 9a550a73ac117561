/* The loop looks at its sockets once in each turn, when it waits. The check adds up how long each
 * job's steps take between one wait and the next. */
#include "job.h"

#include "fake_time.h"
#include "loop_state.h"
#include "part.h"

#include <pthread.h>
#include <time.h>
#include <unistd.h>

#define MICROSECOND INT64_C(1000)
#define MS IOLOOP_MILLISECOND

static struct record {
    struct job job;
    int64_t (*cost)(size_t step);
    size_t steps_done;
    int dones;
    int64_t held; /* since the last wait */
} records[2];

static pthread_t loop_thread;
static int unfinished, turns_with_no_step;
static const char *cause_if_long, *cause_if_short; /* NULL where that is not checked */

/* These two take the place of the C library's. */
int usleep(useconds_t useconds) {
    (void)useconds;
    expect_failed("no sleep", "one", "a sleep holds the loop too; to give way, return to the loop");
}

int nanosleep(const struct timespec *requested_time, struct timespec *remaining) {
    (void)requested_time, (void)remaining;
    return usleep(0);
}

static void step(struct record *record, size_t number) {
    expect_that(pthread_equal(pthread_self(), loop_thread), "each step to run on the loop's thread",
                "a step on another thread", "the task is to do it without a thread");
    expect_that(ioloop_running(loop), "no step inside job_start", "a step before the loop started",
                "queue the first slice too");
    expect_number("the step's number", (long)number, (long)record->steps_done++,
                  "a step is skipped or repeated where one slice ends and the next begins");
    expect_that(number < record->job.steps, "no step past the last", "one step too many",
                "compare with job->steps before each step, even the first");
    if (cause_if_long && record->held >= SLICE)
        expect_failed("no step to begin once the job has held the loop for 10000 microseconds",
                      format("one after %lld", (long long)(record->held / MICROSECOND)),
                      record->held == SLICE && record->cost(number) == 5 * MS
                          ? "look at the clock after every step: a slice is used up when exactly "
                            "SLICE has passed"
                          : cause_if_long);
    int64_t cost = record->cost(number);
    record->held += cost;
    fake_clock_advance(cost);
    turns_with_no_step = 0;
}

static void done(struct record *record) {
    expect_that(ioloop_running(loop), "no call of done inside job_start",
                "a call before the loop started", "leave it to the loop");
    expect_number("the steps before done", (long)record->steps_done, (long)record->job.steps,
                  "done is called at the end of a slice, with steps still to do");
    expect_number("the calls of done", ++record->dones, 1, "work is queued again after the end");
    if (--unfinished == 0)
        ioloop_stop(loop);
}

static void first_step(size_t number) {
    step(&records[0], number);
}

static void first_done(void) {
    done(&records[0]);
}

static void second_step(size_t number) {
    step(&records[1], number);
}

static void second_done(void) {
    done(&records[1]);
}

static void end_turn(int64_t timeout) {
    expect_that(timeout >= 0, "the job to go on until done is called", "a loop with nothing to do",
                "work returns, and has neither queued the rest nor called done");
    expect_number("the length of a wait while the job is unfinished", timeout, 0,
                  "the rest of the job should be queued to run as soon as possible");
    expect_that(++turns_with_no_step < 100, "the job to go on", "100 turns with no step",
                "it gives way before its first step: start each slice when work is called");
    for (struct record *each = records; each < records + COUNT_OF(records); each++) {
        if (cause_if_short && each->held > 0 && each->steps_done < each->job.steps)
            expect_between("the microseconds of steps in one turn", each->held / MICROSECOND,
                           SLICE / 10 / MICROSECOND, INT32_MAX, cause_if_short);
        each->held = 0;
    }
}

static void begin(void) {
    loop_thread = pthread_self();
    open_loop_at_zero();
    fake_clock_set(LONG_UPTIME);
}

static void start(int which, size_t steps, int64_t (*cost)(size_t step)) {
    struct job job = {loop, steps, which ? second_step : first_step,
                      which ? second_done : first_done, 0};
    records[which] = (struct record){.job = job, .cost = cost};
    expect_number("job_start", job_start(&records[which].job), 0, NULL);
    unfinished++;
}

static void finish(void) {
    fake_clock_watch_waits(end_turn);
    run();
}

static void run_job(size_t steps, int64_t (*cost)(size_t step)) {
    begin();
    start(0, steps, cost);
    finish();
    run_until_idle("a timeout is left behind after done");
    close_loop();
}

/* ---- What steps cost ---- */

static int64_t steady(size_t number) {
    (void)number;
    return 3 * MS;
}

static int64_t half_a_slice(size_t number) {
    (void)number;
    return SLICE / 2;
}

static int64_t tiny(size_t number) {
    (void)number;
    return 10 * MICROSECOND;
}

/* Runs of tiny steps, of steps of a few milliseconds, and now and then one of three seconds. */
static int64_t uneven(size_t number) {
    if (random_below(200) == 0)
        return 3 * IOLOOP_SECOND;
    return number / 100 % 2 ? (1 + random_below(12000)) * MICROSECOND + 1 : MICROSECOND;
}

/* ---- The parts ---- */

static void finishes(void) {
    for (size_t steps = 0; steps <= 9; steps++) {
        expect_case("a job of %zu steps", steps);
        run_job(steps, steady);
    }
}

static void no_memory(void) {
    begin();
    struct job job = {loop, 1, first_step, first_done, 0};
    fault_inject(FAULT_ALLOCATIONS, 1, ENOMEM);
    int result = job_start(&job);
    if (fault_clear())
        expect_number("job_start, when memory is short,", result, -1,
                      "the result of queuing the work is ignored");
    close_loop();
}

static void yields(void) {
    cause_if_long = "a callback holds the loop until it returns, and a timeout that a callback "
                    "sets for now runs in the same turn";
    run_job(1000, steady);
    run_job(1000, half_a_slice);
}

static void by_the_clock(void) {
    random_seed(1);
    expect_case("steps take from a microsecond to three seconds");
    cause_if_long = "any step can take any length of time, so read the clock at each";
    run_job(5000, uneven);
}

static void thrifty(void) {
    cause_if_long = "it does not give way";
    cause_if_short = "it goes back to the loop too often";
    run_job(70000, tiny);
}

static void serve_slowly(int fd, unsigned events, void *arg) {
    (void)fd, (void)events, (void)arg;
    fake_clock_advance(random_below(25) * MS + 900 * MICROSECOND);
}

static void with_others(void) {
    begin();
    random_seed(1);
    expect_case("two jobs run beside a handler that takes up to 25 ms");
    int ends[2];
    open_pair(ends);
    must(ioloop_add_handler(loop, ends[0], IOLOOP_WRITE, serve_slowly, NULL) == 0, "add a handler");
    cause_if_long = "it does not give way, or two jobs share one static variable";
    cause_if_short = "other work is counted as the job's: start each slice when work is called";
    start(0, 20000, tiny);
    start(1, 100, steady);
    fake_clock_advance(IOLOOP_SECOND);
    finish();
    ioloop_remove_handler(loop, ends[0]);
    close_pair(ends);
    run_until_idle("a timeout is left behind after done");
    close_loop();
}

#define STUCK "work goes round a loop that does no step"

const struct part parts[] = {
    {"finishes", finishes, 0, "every step is done once, in order, and then done is called", STUCK},
    {"no-memory", no_memory, 0, "job_start reports a failure", STUCK},
    {"yields", yields, 4, "the loop gets a turn after each slice", STUCK},
    {"by-the-clock", by_the_clock, 2, "however long the steps take", STUCK},
    {"thrifty", thrifty, 2, "tiny steps share a turn", STUCK},
    {"with-others", with_others, 2, "two jobs and a slow handler share the loop", STUCK},
    {0},
};
