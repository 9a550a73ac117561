/* Jobs wait at gates that the check opens, so what runs at once does not depend on speed. */
#include "fake_time.h"
#include "part.h"
#include "pool.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum { JOBS = 9 };

static struct pool *pool;
static pthread_t loop_thread;
static atomic_int started, worked, places[JOBS]; /* each job's place in the order of starting */
static atomic_bool is_held;
static int submitted, done_count, stop_after;
static bool resubmits;

static void work(void *place) {
    expect_true(!pthread_equal(pthread_self(), loop_thread), "the work to run on another thread",
                "it ran on the loop's thread, where it holds everything up");
    int number = ++started;
    while (is_held)
        usleep(200);
    worked++;
    *(atomic_int *)place = number;
}

static void submit(void);

static void done(void *place) {
    expect_true(pthread_equal(pthread_self(), loop_thread) && ioloop_running(loop),
                "done to run on the loop", "send it there with ioloop_add_callback");
    expect_true(*(atomic_int *)place > 0, "done to come after its job's work", NULL);
    if (resubmits && submitted < JOBS)
        submit();
    if (++done_count == stop_after)
        ioloop_stop(loop);
}

static void submit(void) {
    expect_number("pool_submit", pool_submit(pool, work, done, &places[submitted++]), 0, NULL);
}

static void begin(int threads, int jobs) {
    loop_thread = pthread_self();
    open_loop_at_zero();
    expect_true((pool = pool_new(loop, threads)), "pool_new to succeed", NULL);
    while (submitted < jobs)
        submit();
}

static void free_and_run(void) {
    pool_free(pool);
    pool = NULL;
    expect_number("the jobs worked when pool_free returns", worked, submitted, NULL);
    run_until(1);
    expect_number("the calls of done", done_count, stop_after,
                  "a callback that was already queued must see that the pool has been freed");
    close_loop();
}

static void finish(int jobs) {
    stop_after = jobs;
    run();
    free_and_run();
}

static void there_and_back(void) {
    begin(2, 1);
    finish(1);
}

static void together(void) {
    is_held = true;
    begin(3, JOBS);
    for (double until = seconds_now() + scaled(5); started < 3;)
        watchdog_tick(until, "three jobs to run at once", "the lock is held during the work");
    sleep_seconds(0.05);
    expect_number("the jobs running on three threads", started, 3, NULL);
    is_held = false;
    finish(JOBS);
}

static void in_order(void) {
    is_held = resubmits = true;
    begin(1, 5);
    is_held = false;
    finish(JOBS);
    for (int i = 0; i < JOBS; i++)
        note("%d", places[i]);
    expect_notes("the order in which the jobs started", "1 2 3 4 5 6 7 8 9",
                 "add at the list's end");
}

static void freed_early(void) {
    begin(2, JOBS);
    free_and_run();
}

#define CAUSE "a thread is not woken, or a queued callback uses a pool that has been freed"

const struct part parts[] = {
    {"there-and-back", there_and_back, 3, "work runs on a thread, and done on the loop", CAUSE},
    {"together", together, 2, "three threads run three jobs at once", CAUSE},
    {"in-order", in_order, 2, "jobs start in order, and done may submit", CAUSE},
    {"freed-early", freed_early, 3, "after pool_free, no done is called", CAUSE},
    {0},
};
