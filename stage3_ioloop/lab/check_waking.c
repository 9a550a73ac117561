/* Steps 5 to 7, in one fixed order. A second thread moves only when the loop's thread asks it to.
 * They take turns through relaxed atomics, which TSan does not count as putting them in order. */
#include "check.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MORE_THAN_A_PIPE_HOLDS = 70000 };

typedef void errand(void);

static pthread_t thread;
static errand *_Atomic next_errand;
static long ran;

static void end_thread(void) {
}

static void *run_errands(void *arg) {
    for (errand *call = NULL; call != end_thread; usleep(100)) {
        if ((call = atomic_load_explicit(&next_errand, memory_order_relaxed))) {
            call();
            atomic_store_explicit(&next_errand, NULL, memory_order_relaxed);
        }
    }
    return arg;
}

static void on_other_thread(errand *call) {
    atomic_store_explicit(&next_errand, call, memory_order_relaxed);
    while (atomic_load_explicit(&next_errand, memory_order_relaxed))
        usleep(100);
}

static void open_with_thread(void) {
    open_world();
    must(pthread_create(&thread, NULL, run_errands, NULL) == 0, "pthread_create");
}

static void close_with_thread(void) {
    close_world();
    on_other_thread(end_thread);
    pthread_join(thread, NULL);
}

static void add_one(void) {
    add(note_text, "added");
}

static void add_from_thread(void) {
    on_other_thread(add_one);
}

/* ---- Step 5 ---- */

static void add_from_both(void *text) {
    add_from_thread();
    add(note_text, text);
    add_from_thread();
}

/* Its descriptor is always ready, so the loop needs no waker. */
static void add_in_turns(int fd, unsigned events, void *arg) {
    (void)fd, (void)events;
    if (++ran == 1)
        add(add_from_both, arg);
    else if (ran == 3)
        world.once_before_wait = add_from_thread;
    else if (ran == 5)
        add_from_thread();
    else if (ran == 7)
        ioloop_stop(loop);
}

void no_data_race(void) {
    int ends[2];
    open_pair(ends);
    send_byte(ends[1]);
    open_with_thread();
    expect_case("a thread adds callbacks during a callback, a wait and a handler");
    add_reader(ends[0], add_in_turns, "own");
    run();
    expect_notes("what ran", "added own added added added",
                 "all threads share one queue: first in, first out");
    close_with_thread();
    close_pair(ends);
}

/* ---- Step 6 ---- */

static void add_timed(void) {
    add(note_with_time, "added");
}

static void add_timed_from_thread(void) {
    on_other_thread(add_timed);
}

void waking(void) {
    open_with_thread();
    expect_case("a thread adds a callback after the loop has worked out how long to wait");
    world.once_before_wait = add_from_thread;
    run();
    expect_notes("what happened", "added (sleeps)",
                 "write a byte to the waker, and have the selector watch its other end");
    expect_case("the same again, while the loop is about to wait for a timeout, t, at 1 ms");
    world.once_before_wait = add_timed_from_thread;
    add_at(MILLISECOND, note_with_time, "t");
    run();
    expect_notes("what happened", "added (sleeps) added@0 t@1 (sleeps)",
                 "the waker must work every time, and end a wait of any length");
    close_with_thread();
}

static void count(void *arg) {
    (void)arg;
    ran++;
}

static void flood(void) {
    for (int i = 0; i < MORE_THAN_A_PIPE_HOLDS; i++)
        add(count, NULL);
}

static void wait_for_flood(void *arg) {
    (void)arg;
    on_other_thread(flood);
}

void full_waker(void) {
    open_with_thread();
    expect_case("a thread adds 70,000 callbacks while one runs; a write to a full pipe may fail");
    add(wait_for_flood, NULL);
    run();
    expect_number("the number that ran", ran, MORE_THAN_A_PIPE_HOLDS,
                  "a full waker is no reason to drop a callback");
    world.once_before_wait = add_from_thread;
    run();
    expect_notes("what happened at one more add", "(sleeps) added (sleeps)",
                 "a flag or a count says that a byte is in the waker, and none is");
    close_with_thread();
}

void waker_descriptors(void) {
    bool was_open[200];
    int lowest_free = -1, before = count_open_descriptors();
    for (int fd = (int)COUNT_OF(was_open) - 1; fd >= 0; fd--) {
        was_open[fd] = fcntl(fd, F_GETFD) >= 0;
        lowest_free = was_open[fd] ? lowest_free : fd;
    }
    struct rlimit usual;
    must(getrlimit(RLIMIT_NOFILE, &usual) == 0, "getrlimit");
    for (int spare = 0; spare < 3; spare++) {
        expect_case("only %d more descriptors can be opened", spare);
        struct rlimit low = {(rlim_t)lowest_free + (rlim_t)spare, usual.rlim_max};
        must(setrlimit(RLIMIT_NOFILE, &low) == 0, "setrlimit");
        struct ioloop *made = ioloop_instance();
        int error = errno;
        must(setrlimit(RLIMIT_NOFILE, &usual) == 0, "setrlimit");
        errno = error;
        if (!made || spare == 0)
            expect_error("ioloop_instance", made ? 0 : -1, EMFILE,
                         "if the waker cannot be made, open_loop fails");
        ioloop_close(made);
        expect_own_descriptors_closed(before);
    }
    expect_case("a loop is open");
    open_with_thread();
    for (int fd = 0; fd < (int)COUNT_OF(was_open); fd++)
        expect_that(was_open[fd] || fcntl(fd, F_GETFD) != 0, "its descriptors to be close-on-exec",
                    "one that is not", "call ioloop_prepare_fd on both ends of the waker");
    world.once_before_wait = add_from_thread;
    run();
    expect_notes("what happened when a thread added a callback", "added (sleeps)",
                 "a loop that failed to open has left something behind");
    close_with_thread();
}

/* ---- Step 7 ---- */

static void stop_loop(void) {
    ioloop_stop(loop);
}

static void stop_from_thread(void) {
    on_other_thread(stop_loop);
}

void stopped_by_thread(void) {
    open_with_thread();
    expect_case("a thread calls ioloop_stop just before the wait, in each of two runs");
    for (int i = 0; i < 2; i++) {
        world.once_before_wait = stop_from_thread;
        run();
        expect_that(!world.once_before_wait, "the loop to run as far as its wait",
                    "that it returned at once", "clear `stopping` when a run ends");
        expect_that(!*notes(), "ioloop_start to return", "a wait with no end",
                    "the loop had already looked at `stopping`, so ioloop_stop must wake it");
    }
    close_with_thread();
}

void keeps_errno(void) {
    open_world();
    expect_case("ioloop_stop is called until the waker is full");
    for (int i = 0; i < MORE_THAN_A_PIPE_HOLDS; i++) {
        errno = EDOM;
        ioloop_stop(loop);
        expect_that(errno == EDOM, "ioloop_stop to leave errno alone", "another value",
                    "a write that fails sets errno: save it first, and put it back");
    }
    expect_that(ioloop_stopping(loop), "ioloop_stopping to be true", "false", "set `stopping`");
    close_world();
}
