/* A job can be held in its work until the check lets it go, so what runs at once does not depend on
 * speed. Where the check sleeps, a slow machine can only hide a fault, and never invent one. */
#include "pool.h"

#include "fake_time.h"
#include "loop_state.h"
#include "part.h"

#include <stdatomic.h>
#include <sys/resource.h>
#include <time.h>

enum { JOBS_MAX = 10000 }; /* more pointers than a pipe holds */

static struct job {
    struct pool *pool;
    atomic_bool is_held;
    atomic_int place; /* in the order of starting, from 1 */
    bool is_slow, is_called_off;
    int works, dones; /* not atomic: the pool must make the work's writes visible to done */
} jobs[JOBS_MAX];

static pthread_t loop_thread;
static atomic_int started, worked;
static int submitted, dones, stop_after, descriptors;
static void (*after_done)(struct job *job);

#define AWAIT(condition, expected, cause)                                                          \
    for (double until = seconds_now() + scaled(4); !(condition);)                                  \
    watchdog_tick(until, expected, cause)

#define RACE "two threads use the queue at once: every use of it needs the lock"

/* The counts are relaxed, so that they do not hide a race in the pool from TSan. */
static int count_up(atomic_int *count) {
    return atomic_fetch_add_explicit(count, 1, memory_order_relaxed) + 1;
}

static void work(void *arg) {
    struct job *job = arg;
    expect_true(!pthread_equal(pthread_self(), loop_thread), "the work to run on another thread",
                "it ran on the loop's thread, where it holds everything up");
    expect_true(job, "work to be given the job's arg", "keep the arg with the job");
    job->place = count_up(&started);
    while (job->is_held)
        usleep(500);
    if (job->is_slow)
        usleep(10000);
    expect_number("the times that one job's work ran", ++job->works, 1, RACE);
    count_up(&worked);
}

static void done(void *arg) {
    struct job *job = arg;
    expect_true(pthread_equal(pthread_self(), loop_thread) && ioloop_running(loop),
                "done to run on the loop", "send it there with ioloop_add_callback");
    expect_true(job, "done to be given the job's arg", "keep the arg with the job");
    expect_true(!job->is_called_off, "no call of done after pool_free",
                "a callback that was already queued must see that the pool has been freed");
    expect_true(job->works == 1, "done to come after its job's work", "queue it after the work");
    expect_number("the calls of one job's done", ++job->dones, 1, "the job stays in a list");
    if (after_done)
        after_done(job);
    if (++dones == stop_after)
        ioloop_stop(loop);
}

static void submit_job(struct pool *pool, struct job *job) {
    job->pool = pool;
    job->works = job->dones = 0;
    submitted++;
    expect_number("pool_submit", pool_submit(pool, work, done, job), 0,
                  "the queue has a fixed size");
}

static void submit(struct pool *pool, int count) {
    while (count-- > 0)
        submit_job(pool, &jobs[submitted]);
}

static void hold(int from, int to, bool is_held) {
    for (int i = from; i < to; i++)
        jobs[i].is_held = is_held;
}

static void begin(void) {
    loop_thread = pthread_self();
    open_loop_at_zero();
    descriptors = count_open_descriptors();
}

static struct pool *new_pool(int threads) {
    struct pool *pool = pool_new(loop, threads);
    expect_true(pool, "pool_new to succeed", NULL);
    return pool;
}

static void run_until_dones(int count) {
    stop_after = count;
    if (dones < count)
        run();
}

static void free_pool(struct pool *pool) {
    pool_free(pool);
    for (struct job *job = jobs; job < jobs + JOBS_MAX; job++) {
        if (job->pool != pool)
            continue;
        expect_true(job->works == 1, "all the work to be done when pool_free returns",
                    "a thread may end only when the queue is empty, and pool_free must wait");
        job->pool = NULL;
        job->is_called_off = true;
    }
}

static void end(void) {
    stop_after = 0;
    run_until_idle("the pool has left a timeout on the loop");
    AWAIT(watched_threads() == 0, "every thread to end", "wake them all, and join them");
    expect_no_new_descriptors(descriptors);
    expect_no_stale_handler();
    close_loop();
}

static void finish(struct pool *pool) {
    run_until_dones(submitted);
    free_pool(pool);
    end();
}

/* ---- Running jobs ---- */

static void there_and_back(void) {
    begin();
    struct pool *first = new_pool(1);
    submit(first, 1);
    run_until_dones(1);

    expect_case("there are two pools, and the first is busy");
    struct pool *second = new_pool(1);
    hold(1, 2, true);
    submit(first, 2);
    submit(second, 2);
    AWAIT(jobs[4].place > 0, "the second pool to run its jobs", "the pools share a static queue");
    run_until_dones(3);
    expect_true(jobs[2].place == 0, "a job to wait for its own pool's thread",
                "the pools share a static queue, or each job gets a new thread");
    free_pool(second);
    hold(1, 2, false);
    finish(first);
}

static void expect_at_once(int threads) {
    expect_case("a pool of %d threads", threads);
    struct pool *pool = new_pool(threads);
    int first = submitted, last = first + threads + 4;
    sleep_seconds(0.02); /* so that the threads are asleep, and each must be woken */
    hold(first, last, true);
    submit(pool, last - first);
    AWAIT(started >= first + threads, "as many jobs to run at once as there are threads",
          "the lock is held during the work, or not every job wakes a thread");
    sleep_seconds(0.02);
    expect_number("the jobs running at once", started - first, threads, "too many threads");
    for (int i = first; i < first + threads; i++)
        AWAIT(jobs[i].place > 0, "the first jobs to start first",
              "keep one queue for all the threads, and add at its end");

    hold(first + 1, last, false);
    AWAIT(worked == last - 1, "the other threads to do all the rest while one job is held",
          "each thread has its own queue, or takes several jobs at once");
    run_until_dones(last - 1);
    hold(first, first + 1, false);
    run_until_dones(last);
    free_pool(pool);
}

static void together(void) {
    begin();
    expect_at_once(3);
    expect_at_once(16);
    end();
}

static void submit_another(struct job *job) {
    if (submitted < JOBS_MAX)
        submit(job->pool, 1);
}

static void in_order(void) {
    begin();
    struct pool *pool = new_pool(1);
    submit(pool, 3); /* so that a queue in a ring does not start at its beginning */
    run_until_dones(3);
    hold(3, 4, true);
    submit(pool, JOBS_MAX - 100);
    hold(3, 4, false);
    after_done = submit_another;
    run_until_dones(JOBS_MAX);
    for (int i = 0; i < JOBS_MAX; i++)
        expect_number("a job's place in the order of starting", jobs[i].place, i + 1,
                      "add at the queue's end, and take from its front");
    for (int i = 0; i < JOBS_MAX; i++) /* these end while the loop is not running */
        submit_job(pool, &jobs[i]);
    free_pool(pool);
    end();
}

/* ---- Freeing ---- */

static void free_from_loop(void *pool) {
    free_pool(pool);
}

static void freed_early(void) {
    begin();
    expect_case("the pool is freed while jobs run and wait, and another is made");
    struct pool *pool = new_pool(2);
    for (int i = 0; i < 6; i++)
        jobs[i].is_slow = true;
    submit(pool, 6);
    free_pool(pool);
    pool = new_pool(2);
    submit(pool, 1);
    run_until_dones(1);

    expect_case("a callback frees the pool, in the turn in which its jobs are to be delivered");
    must(ioloop_add_callback(loop, free_from_loop, pool) == 0, "ioloop_add_callback");
    submit(pool, 4);
    AWAIT(worked == submitted, "the work to be done", "a thread is not woken");
    stop_after = 0;
    run_until_idle("the pool has left a timeout on the loop");

    expect_case("a pool that had no job is freed");
    free_pool(new_pool(3));
    end();
}

/* ---- Sleeping and waking ---- */

static void spurious(void) {
    watched_wake_spuriously();
    begin();
    struct pool *pool = new_pool(2);
    for (int round = 0; round < 3; round++) {
        sleep_seconds(0.01);
        submit(pool, 2);
        run_until_dones(submitted);
    }
    jobs[submitted].is_slow = true;
    submit(pool, 1);
    free_pool(pool);
    end();
}

static atomic_bool is_about_to_wait;

static void pause_before_wait(enum watched_place place) {
    if (place == WATCHED_BEFORE_WAIT && !pthread_equal(pthread_self(), loop_thread)) {
        is_about_to_wait = true;
        usleep(30000);
        is_about_to_wait = false;
    }
}

/* It gives up in the end, since an answer need not use a condition variable. */
static void await_pause(void) {
    for (double until = seconds_now() + 0.1; !is_about_to_wait && seconds_now() < until;)
        usleep(200);
}

/* The thread has found the queue empty, and is not yet waiting. A signal sent now is lost, so the
 * sender must be kept out by the lock. */
static void about_to_wait(void) {
    begin();
    watched_set_watcher(pause_before_wait);
    for (int round = 0; round < 3; round++) {
        struct pool *pool = new_pool(1);
        await_pause();
        submit(pool, 1);
        run_until_dones(submitted);
        await_pause();
        free_pool(pool);
    }
    end();
}

static int places_to_go;

/* Lets the latest job end, and gives its thread time to pass it on. */
static void count_down_to_ending(void) {
    if (places_to_go == 0 || --places_to_go > 0)
        return;
    hold(submitted - 1, submitted, false);
    AWAIT(worked == submitted, "the work to be done", "the lock is held during the work");
    usleep(10000);
}

static void end_at_place(enum watched_place place) {
    if (pthread_equal(pthread_self(), loop_thread) && place != WATCHED_BLOCKED &&
        ioloop_running(loop))
        count_down_to_ending();
}

static void end_in_done(struct job *job) {
    (void)job;
    count_down_to_ending();
}

/* One job ends while the loop's thread is paused, at each place in turn, in delivering another. */
static void any_moment(void) {
    begin();
    watched_set_watcher(end_at_place);
    after_done = end_in_done;
    struct pool *pool = new_pool(2);
    for (int nth = 1; places_to_go == 0 && nth <= 30; nth++) {
        hold(submitted + 1, submitted + 2, true);
        submit(pool, 2);
        AWAIT(started == submitted, "two jobs to start", "a thread is not woken");
        places_to_go = nth;
        run_until_dones(submitted - 1);
        if (places_to_go == 0)
            run_until_dones(submitted);
    }
    places_to_go = 0;
    hold(0, submitted, false);
    finish(pool);
}

static atomic_int pool_calls;

static void count_call(enum watched_place place) {
    (void)place;
    count_up(&pool_calls);
}

enum { IDLE_THREADS = 12 };

/* How often any thread has gone to sleep. */
static long sleeps(void) {
    struct rusage usage;
    must(getrusage(RUSAGE_SELF, &usage) == 0, "getrusage");
    return usage.ru_nvcsw;
}

/* Threads may still be starting, so it looks several times for a tenth of a second of quiet. */
static void expect_quiet(void) {
    for (int look = 0; look < 10; look++) {
        int calls = pool_calls;
        long sleeps_before = sleeps();
        clock_t cpu_before = clock();
        usleep(100000);
        if (pool_calls == calls && clock() - cpu_before < CLOCKS_PER_SEC / 200 &&
            sleeps() - sleeps_before < 2L * IDLE_THREADS)
            return;
    }
    expect_failed("idle threads to sleep", "threads that keep running",
                  "they go round a loop to look for a job: use pthread_cond_wait");
}

static void idle(void) {
    begin();
    watched_set_watcher(count_call);
    struct pool *pool = new_pool(IDLE_THREADS);
    hold(0, 1, true);
    submit(pool, 1);
    run_until_idle("the loop looks for finished jobs with a timeout");
    hold(0, 1, false);
    run_until_dones(1);
    run_until_idle("the loop looks for finished jobs with a timeout");
    expect_quiet();
    finish(pool);
}

/* ---- Races and failures ---- */

static double churn_until;

static void let_others_run(enum watched_place place) {
    static _Thread_local unsigned count;
    if ((place == WATCHED_BEFORE_LOCK || place == WATCHED_AFTER_UNLOCK) && ++count % 7 == 0)
        usleep(1);
}

static void submit_again(struct job *job) {
    if (seconds_now() < churn_until)
        submit_job(job->pool, job);
    stop_after = submitted;
}

static void churn(void) {
    begin();
    watched_set_watcher(let_others_run);
    struct pool *pools[] = {new_pool(4), new_pool(3)};
    after_done = submit_again;
    churn_until = seconds_now() + 0.2;
    for (int i = 0; i < 64; i++)
        submit(pools[i % 2], 1);
    run_until_dones(submitted);
    for (int i = 0; i < 64; i++)
        submit_job(pools[i % 2], &jobs[i]);
    free_pool(pools[0]);
    free_pool(pools[1]);
    end();
}

static void failures(void) {
    begin();
    struct pool *pool;
    for (int nth = 1;; nth++) {
        expect_case("of pool_new's calls that can fail, number %d does", nth);
        unkind_refuse(UNKIND_MEMORY | UNKIND_THREAD | UNKIND_PIPE, nth);
        pool = pool_new(loop, 3);
        if (!unkind_has_refused())
            break;
        expect_true(!pool, "pool_new to return NULL", "the call's result is ignored");
        AWAIT(watched_threads() == 0, "the threads that had started to end",
              "stop and join them, as pool_free does");
    }
    expect_case("memory is short in pool_submit, while more and more jobs wait");
    hold(0, 3, true);
    for (int nth = 1; submitted < 300;) {
        unkind_refuse(UNKIND_MEMORY, nth);
        int result = pool_submit(pool, work, done, &jobs[submitted]);
        bool has_refused = unkind_has_refused();
        expect_number("pool_submit", result, has_refused ? -1 : 0,
                      "return -1 when malloc or realloc fails, and only then");
        submitted += !has_refused;
        nth = has_refused ? nth + 1 : 1;
    }
    hold(0, 3, false);
    submit(pool, 2);
    finish(pool);
}

const struct part parts[] = {
    {"there-and-back", there_and_back, 1, "work runs on its pool's thread, and done on the loop",
     "a thread or the loop is not woken, or pool_free does not wake the threads", .threads = true},
    {"together", together, 1, "as many jobs run at once as there are threads",
     "pool_submit or a done waits for another job, or pool_free wakes only one thread"},
    {"in-order", in_order, 1, "thousands of jobs start in order, and done may submit",
     "pool_submit or a thread waits for room, or done is called with the lock held"},
    {"freed-early", freed_early, 1, "pool_free waits for the work, and then no done is called",
     "pool_free does not wake every thread, or holds the lock while it waits for them",
     .crash_cause = "a queued callback, or a thread, uses the pool after it has been freed",
     .threads = true},
    {"spurious", spurious, 1, "a thread may wake with no signal",
     "a thread that wakes to an empty queue ends: wait in a while loop",
     .crash_cause = "a thread that wakes takes a job from an empty queue"},
    {"about-to-wait", about_to_wait, 1, "a job may come just as a thread is about to wait",
     "pool_submit or pool_free makes its change without the lock, so its signal is lost"},
    {"any-moment", any_moment, 1, "a job may end while another is being delivered",
     "the wake-up for a finished job is lost, as in exercise 3.1", .threads = true},
    {"idle", idle, 1, "idle threads sleep, and so does the loop", "a thread is not woken"},
    {"churn", churn, 1, "two busy pools have no race", "a job or a signal is lost in a race",
     .crash_cause = RACE, .threads = true},
    {"failures", failures, 1, "malloc, pipe and pthread_create may fail",
     "after a failure, the lock is still held or the threads are not told to end",
     .crash_cause = "a failure is ignored, a failed realloc has lost the queue, or the pool is "
                    "freed under threads that have started"},
    {0},
};
