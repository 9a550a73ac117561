/* Stands between the learner's loop and the system. */
#include "check.h"

#include <string.h>

/* No part has work for this many turns. Draining a full pipe byte by byte takes 65,536. */
enum { WAITS_MAX = 100000 };

struct ioloop *loop;
struct world world;

static int descriptors_before, waits;
static bool was_stopped;

/* ---- Waiting ---- */

/* It stops the loop as a signal would, by ending the wait. */
static int stop_the_sleeper(struct selector *selector) {
    if (was_stopped)
        expect_failed("ioloop_start to return after ioloop_stop", "another wait with no end",
                      "look at `stopping` after every wait");
    if (!world.hides_sleep)
        note("(sleeps)");
    was_stopped = true;
    ioloop_stop(loop);
    return fake_clock_real_wait(selector, 0);
}

static int fake_wait(struct selector *selector, int64_t timeout) {
    if (++waits > WAITS_MAX)
        expect_failed("the loop to sleep when it has nothing to do", "turn after turn, with no end",
                      timeout == 0 ? "it waits for 0 ns, though no work is queued or due"
                      : timeout > 0 && fake_clock_real_wait(selector, 0) == 0
                          ? "with no work at all, wait for SELECTOR_FOREVER"
                          : "a descriptor stays ready: call selector_dispatch, and (from step 6) "
                            "empty the waker");
    void (*hook)(void) = world.once_before_wait;
    world.once_before_wait = NULL;
    if (hook)
        hook();
    if (world.wait_error) {
        errno = world.wait_error;
        world.wait_error = 0;
        return -1;
    }
    int ready = fake_clock_real_wait(selector, 0);
    if (ready != 0 || timeout == 0)
        return ready;
    if (timeout < 0 || timeout > 1000 * DAY)
        return stop_the_sleeper(selector);
    world.sleeps++;
    fake_clock_advance(timeout < world.longest_wait ? timeout : world.longest_wait);
    return 0;
}

/* ---- Calling the loop ---- */

void open_world(void) {
    world = (struct world){.longest_wait = 20 * DAY};
    fake_clock_set(START);
    fake_clock_replace_wait(fake_wait);
    descriptors_before = count_open_descriptors();
    loop = ioloop_instance();
    if (!loop)
        expect_failed("ioloop_instance to make a loop", format("NULL: %s", strerror(errno)),
                      "open_loop takes a call that worked for one that failed");
}

void expect_own_descriptors_closed(int count_before) {
    expect_that(count_open_descriptors() >= count_before, "free_loop to close only its own",
                "that it closed another descriptor", "a field that is still 0 is standard input");
    if (count_open_descriptors() > count_before)
        note_slip(SLIP_LEAK, "ioloop_close to close the loop's descriptors", "one left open",
                  "free_loop must free the selector, and close both ends of the waker");
}

void close_world(void) {
    ioloop_close(loop);
    expect_own_descriptors_closed(descriptors_before);
}

void run(void) {
    waits = 0;
    was_stopped = false;
    expect_number("the result of ioloop_start", ioloop_start(loop), 0,
                  "it returns 0 after a stop. A wait that returns 0 has not failed");
}

void add(ioloop_callback *callback, const void *arg) {
    expect_number("the result of ioloop_add_callback",
                  ioloop_add_callback(loop, callback, (void *)arg), 0,
                  "it must put the callback in a queue that has no limit, and return 0");
}

ioloop_timeout add_at(int64_t since_start, ioloop_callback *callback, const void *arg) {
    ioloop_timeout handle = ioloop_add_timeout(loop, START + since_start, callback, (void *)arg);
    if (!handle)
        expect_failed("ioloop_add_timeout to return a handle", "0, which means failure",
                      "it is not written yet, it has a limit, or its first handle is 0");
    return handle;
}

void add_reader(int fd, ioloop_handler *handler, const void *arg) {
    expect_number("the result of ioloop_add_handler",
                  ioloop_add_handler(loop, fd, IOLOOP_READ, handler, (void *)arg), 0,
                  "it must pass its arguments to selector_register, and return that result");
}

void note_and_stop(void *text) {
    note_text(text);
    ioloop_stop(loop);
}

void note_with_time(void *text) {
    note("%s@%.12g", (const char *)text, (double)(ioloop_clock() - START) / MILLISECOND);
}

/* Only one thread moves at a time in these parts, so a wait for a lock would never end. */
int check_pthread_mutex_lock(pthread_mutex_t *lock) {
    expect_that(pthread_mutex_trylock(lock) == 0, "the lock to be free",
                "a pthread_mutex_lock that would wait for ever",
                "an unlock is missing, perhaps before a return; or the lock is held during a "
                "callback or the wait; or a function that holds it calls another that takes it");
    return 0;
}
