/* A job can be held in its work until the check lets it go, so what runs at once does not depend on
 * speed. Most parts run in the explorer of thread orders, which docs/explorer.md describes. */
#include "pool.h"

#include "explorer.h"
#include "fake_time.h"
#include "loop_state.h"
#include "part.h"

#include <stdatomic.h>

#define RACE "two threads use the queue at once: every use of it needs the lock"

enum { JOBS_MAX = 10000 }; /* more pointers than a pipe holds */

static struct job {
    struct pool *pool;
    int place; /* in the order of starting, from 1 */
    bool is_held, is_called_off;
    int works, dones; /* not atomic: the pool must make the work's writes visible to done */
} * jobs;

static pthread_t loop_thread;
static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER; /* outside a scene, it holds a job */
static int permits;                                      /* inside one, this semaphore does */
static atomic_int started;
static int submitted, dones, stop_after, descriptors;
static bool is_scene, submits_in_done;

static void work(void *arg) {
    struct job *job = arg;
    expect_that(!pthread_equal(pthread_self(), loop_thread), "the work to run on another thread",
                "that it ran on the loop's thread", "there it holds everything up");
    expect_true(job, "work to be given the job's arg", "keep the arg with the job");
    /* The count is relaxed, so that it does not hide a race in the pool from TSan. */
    job->place = atomic_fetch_add_explicit(&started, 1, memory_order_relaxed) + 1;
    if (job->is_held && is_scene) {
        explore_wait(&permits);
    } else if (job->is_held) {
        pthread_mutex_lock(&gate);
        pthread_mutex_unlock(&gate);
    }
    expect_number("the times that one job's work ran", ++job->works, 1, RACE);
}

static void submit(struct pool *pool, int count, bool is_held);

static void done(void *arg) {
    struct job *job = arg;
    expect_true(pthread_equal(pthread_self(), loop_thread) && ioloop_running(loop),
                "done to run on the loop", "send it there with ioloop_add_callback");
    expect_true(job, "done to be given the job's arg", "keep the arg with the job");
    expect_true(!job->is_called_off, "no call of done after pool_free",
                "a callback that was already queued must see that the pool has been freed");
    expect_true(job->works == 1, "done to come after its job's work", "queue it after the work");
    expect_number("the calls of one job's done", ++job->dones, 1, "the job stays in a list");
    if (submits_in_done && submitted < stop_after)
        submit(job->pool, 1, false);
    if (++dones == stop_after)
        ioloop_stop(loop);
}

static void submit(struct pool *pool, int count, bool is_held) {
    while (count-- > 0) {
        jobs[submitted] = (struct job){.pool = pool, .is_held = is_held};
        expect_number("pool_submit", pool_submit(pool, work, done, &jobs[submitted++]), 0,
                      "the queue has a fixed size");
    }
}

static void begin(void) {
    loop_thread = pthread_self();
    jobs = arena_alloc((is_scene ? 30 : 2 * JOBS_MAX) * sizeof *jobs);
    open_loop_at_zero();
    if (is_scene)
        explore_library_waits();
    else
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

static void free_pool(void *pool) {
    pool_free(pool);
    for (struct job *job = jobs; job < jobs + submitted; job++) {
        if (job->pool != pool)
            continue;
        expect_true(job->works == 1, "all the work to be done when pool_free returns",
                    "a thread may end only when the queue is empty, and pool_free must wait");
        job->pool = NULL;
        job->is_called_off = true;
    }
}

static void take_turns(int count) {
    while (count-- > 0) {
        must(ioloop_add_callback(loop, stop, NULL) == 0, "ioloop_add_callback");
        run();
    }
}

static void end(void) {
    stop_after = 0;
    if (is_scene) {
        take_turns(2);
        explore_join();
    } else {
        run_until_idle("the pool has left a timeout on the loop");
        expect_no_new_descriptors(descriptors);
        expect_no_stale_handler();
    }
    close_loop();
}

static void finish(struct pool *pool) {
    run_until_dones(submitted);
    free_pool(pool);
    end();
}

/* ---- With threads that run freely ---- */

static void there_and_back(void) {
    begin();
    struct pool *pool = new_pool(3);
    pthread_mutex_lock(&gate);
    submit(pool, 1, true);
    run_until_idle("the loop looks for finished jobs with a timeout");
    pthread_mutex_unlock(&gate);
    submit(pool, 100, false);
    finish(pool);
}

static void in_order(void) {
    begin();
    struct pool *pool = new_pool(1);
    submit(pool, 3, false); /* so that a queue in a ring does not start at its beginning */
    run_until_dones(3);
    pthread_mutex_lock(&gate);
    submit(pool, JOBS_MAX - 100, true);
    pthread_mutex_unlock(&gate);
    submits_in_done = true;
    run_until_dones(JOBS_MAX);
    for (int i = 0; i < JOBS_MAX; i++)
        expect_number("a job's place in the order of starting", jobs[i].place, i + 1,
                      "add at the queue's end, and take from its front");
    submit(pool, JOBS_MAX, false); /* these end while the loop is not running */
    free_pool(pool);
    end();
}

/* Makes each of pool_new's calls fail in turn. Returns the pool that is made in the end. */
static struct pool *new_pool_with_failures(const char *calls) {
    for (int nth = 1;; nth++) {
        expect_case("of pool_new's calls to %s, number %d fails", calls, nth);
        fault_inject(calls, nth, ENOMEM);
        struct pool *pool = pool_new(loop, 3);
        if (!fault_clear())
            return pool;
        expect_that(!pool, "pool_new to return NULL", "a pool", "the call's result is ignored");
    }
}

static void failures(void) {
    begin();
    struct pool *pool = new_pool_with_failures("malloc pthread_create pipe");
    expect_case("memory is short in pool_submit, while more and more jobs wait");
    pthread_mutex_lock(&gate);
    for (int nth = 1; submitted < 300;) {
        jobs[submitted].is_held = true;
        fault_inject("malloc", nth, ENOMEM);
        int result = pool_submit(pool, work, done, &jobs[submitted]);
        bool has_failed = fault_clear();
        expect_number("pool_submit", result, has_failed ? -1 : 0,
                      "return -1 when malloc or realloc fails, and only then");
        submitted += !has_failed;
        nth = has_failed ? nth + 1 : 1;
    }
    pthread_mutex_unlock(&gate);
    submit(pool, 2, false);
    finish(pool);
}

/* ---- Scenes for the explorer ---- */

static struct scene scene = {
    .owed = "a job, a done or the end of a thread has not come",
    .cause_if_owed = "a change is made without the lock, so its signal is lost; or pool_free does "
                     "not wake every thread; or a thread that wakes to an empty queue ends; or the "
                     "wake-up for a finished job is lost, as in exercise 3.1",
    .cause_if_freed = "a queued callback, or a thread, uses the pool after it has been freed"};

static void explore_pool(const char *about, void (*play)(void), int switches) {
    is_scene = true;
    scene.about = about;
    scene.run = play;
    scene.switches = switches;
    explore(scene);
}

static void let_threads_run(void) {
    for (int i = 0; i < 20; i++)
        explore_yield();
}

static int thread_count;

static void hold_every_thread(void) {
    begin();
    struct pool *pool = new_pool(thread_count);
    let_threads_run();
    submit(pool, thread_count, true);
    submit(pool, 4, false);
    let_threads_run();
    expect_number("the jobs that run at once", started, thread_count,
                  "too many threads, or the lock is held in the work, or a job wakes no thread");
    for (int i = 0; i < thread_count; i++)
        expect_true(jobs[i].place > 0, "the first jobs to start first",
                    "keep one queue for all the threads, and add at its end");
    explore_post(&permits);
    let_threads_run();
    expect_number("the jobs that start while all but one thread are busy", started, submitted,
                  "each thread has its own queue, or takes several jobs at once");
    run_until_dones(5);
    for (int i = 1; i < thread_count; i++)
        explore_post(&permits);
    finish(pool);
}

static void together(void) {
    thread_count = 3;
    explore_pool("a pool of 3 threads has more jobs than that", hold_every_thread, 0);
    thread_count = 16;
    explore_pool("a pool of 16 threads has more jobs than that", hold_every_thread, 0);
}

static void use_two_pools(void) {
    begin();
    struct pool *first = new_pool(1), *second = new_pool(1);
    submit(first, 1, true);
    submit(first, 1, false);
    submit(second, 2, false);
    run_until_dones(2);
    expect_true(jobs[1].place == 0, "a job to wait for its own pool's thread",
                "the pools share a static queue, or each job gets a new thread");
    free_pool(second);
    explore_post(&permits);
    finish(first);
}

static void two_pools(void) {
    scene.cause_if_owed = "the pools share a static queue or flag";
    explore_pool("there are two pools, and the first is busy", use_two_pools, 1);
}

static void free_with_jobs(void) {
    begin();
    struct pool *pool = new_pool(2);
    submit(pool, 2, false);
    free_pool(pool);
    end();
}

static void free_from_callback(void) {
    begin();
    struct pool *pool = new_pool(1);
    must(ioloop_add_callback(loop, free_pool, pool) == 0, "ioloop_add_callback");
    submit(pool, 2, false);
    let_threads_run();
    end();
}

static void free_unused(void) {
    begin();
    free_pool(new_pool_with_failures("pthread_create"));
    end();
}

static void freed_early(void) {
    explore_pool("the pool is freed while jobs run and wait", free_with_jobs, 2);
    explore_pool("a callback frees the pool as its jobs are to be delivered", free_from_callback,
                 1);
    explore_pool("a pool that had no job, or lacks a thread, is freed", free_unused, 1);
}

static void submit_in_rounds(void) {
    begin();
    struct pool *pool = new_pool(thread_count);
    submit(pool, 2, false);
    run_until_dones(2);
    submit(pool, 1, false);
    finish(pool);
}

static void any_order(void) {
    thread_count = 1;
    explore_pool("one thread has two jobs, and later a third", submit_in_rounds, 2);
    thread_count = 2;
    explore_pool("two threads have two jobs, and later a third", submit_in_rounds, 2);
}

static void spurious(void) {
    thread_count = 2;
    scene.wakes_spuriously = true;
    explore_pool("every other wait ends with no signal", submit_in_rounds, 1);
}

static void rest_after_a_job(void) {
    begin();
    struct pool *pool = new_pool(3);
    submit(pool, 1, false);
    run_until_dones(1);
    let_threads_run();
    expect_that(explore_others_sleep(), "idle threads to sleep", "threads that keep running",
                "they go round a loop to look for a job: use pthread_cond_wait");
    finish(pool);
}

static void idle(void) {
    explore_pool("a pool has done its only job", rest_after_a_job, 0);
}

const struct part parts[] = {
    {"there-and-back", there_and_back, 1, "work runs on its pool's thread, and done on the loop",
     "a thread or the loop is not woken, or pool_free does not wake the threads", RACE,
     .threads = true},
    {"together", together, 1, "as many jobs run at once as there are threads", EXPLORED_PART},
    {"two-pools", two_pools, 1, "each pool has its own threads and queue", EXPLORED_PART},
    {"freed-early", freed_early, 1, "pool_free waits for the work, and then no done is called",
     EXPLORED_PART},
    {"any-order", any_order, 2, "no job or wake-up is lost, in any order", EXPLORED_PART},
    {"spurious", spurious, 1, "a thread may wake with no signal", EXPLORED_PART},
    {"idle", idle, 1, "idle threads sleep", EXPLORED_PART},
    {"in-order", in_order, 1, "thousands of jobs start in order, and done may submit",
     "pool_submit or a thread waits for room, or done is called with the lock held"},
    {"failures", failures, 1, "malloc, pipe and pthread_create may fail",
     "after a failure, the lock is still held or the threads are not told to end",
     "a failure is ignored, a failed realloc has lost the queue, or the pool is freed under "
     "threads that have started"},
    {0},
};
