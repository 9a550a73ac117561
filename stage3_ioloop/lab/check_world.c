/* Stands between the learner's loop and the system. */
#include "check_world.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* No part has work for this many turns. Draining a full pipe byte by byte takes 65,536. */
enum { WAITS_MAX = 100000 };

struct ioloop *loop;
struct world world;
_Thread_local struct this_thread this_thread;

static int descriptors_before, waits;
static bool was_stopped;

static void call_once(void (**hook)(void)) {
    void (*call)(void) = *hook;
    if (call) {
        *hook = NULL;
        call();
    }
}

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
    if (!world.sleep && ++waits > WAITS_MAX)
        expect_failed("the loop to sleep when it has nothing to do", "turn after turn, with no end",
                      timeout == 0 ? "it waits for 0 ns, though no work is queued or due"
                      : timeout > 0 && fake_clock_real_wait(selector, 0) == 0
                          ? "with no work at all, wait for SELECTOR_FOREVER"
                          : "a descriptor stays ready: call selector_dispatch, and (from step 6) "
                            "empty the waker");
    call_once(&world.once_before_wait);
    if (world.before_each_wait)
        world.before_each_wait();
    if (world.wait_error) {
        errno = world.wait_error;
        world.wait_error = 0;
        return -1;
    }
    int ready = fake_clock_real_wait(selector, 0);
    if (ready != 0 || timeout == 0)
        return ready;
    if (timeout < 0 || timeout > 1000 * DAY)
        return world.sleep ? world.sleep(selector) : stop_the_sleeper(selector);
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

void close_world(void) {
    ioloop_close(loop);
    loop = NULL;
    expect_number("the number of open descriptors after ioloop_close", count_open_descriptors(),
                  descriptors_before,
                  "free_loop closes the loop's own descriptors, both ends, and no others");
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
                      "it must keep any number of timeouts, and number them from 1");
    return handle;
}

void add_reader(int fd, ioloop_handler *handler, const void *arg) {
    expect_number("the result of ioloop_add_handler",
                  ioloop_add_handler(loop, fd, IOLOOP_READ, handler, (void *)arg), 0,
                  "it must pass its arguments to selector_register, and return that result");
}

void expect_error(const char *call, long long result, int error, const char *cause) {
    int seen = errno;
    if (result != -1 || seen != error)
        expect_failed(format("%s to fail with \"%s\"", call, strerror(error)),
                      result == -1 ? format("errno \"%s\"", strerror(seen)) : "success", cause);
    errno = 0;
}

void note_and_stop(void *text) {
    note_text(text);
    ioloop_stop(loop);
}

void note_with_time(void *text) {
    note("%s@%.12g", (const char *)text, (double)(ioloop_clock() - START) / MILLISECOND);
}

/* ---- The learner's calls of the C library ---- */

/* The counts are relaxed, so that they do not order the learner's threads and hide a race. */
static atomic_long blocks;
static atomic_size_t largest;

long blocks_in_use(void) {
    return blocks;
}

size_t largest_block(void) {
    return largest;
}

static void refuse_in_handler(const char *call) {
    if (this_thread.is_in_signal_handler)
        expect_failed("ioloop_stop to be safe in a signal handler", call,
                      "the signal may have interrupted that very call; use only atomics and write");
}

static bool may_allocate(size_t size, bool is_new) {
    refuse_in_handler("a call that allocates memory");
    if (world.is_out_of_memory) {
        errno = ENOMEM;
        return false;
    }
    atomic_fetch_add_explicit(&blocks, is_new, memory_order_relaxed);
    if (size > atomic_load_explicit(&largest, memory_order_relaxed))
        atomic_store_explicit(&largest, size, memory_order_relaxed);
    return true;
}

void *check_malloc(size_t size) {
    return may_allocate(size, true) ? malloc(size) : NULL;
}

void *check_calloc(size_t count, size_t size) {
    return may_allocate(count * size, true) ? calloc(count, size) : NULL;
}

void *check_realloc(void *block, size_t size) {
    return may_allocate(size, !block) ? realloc(block, size) : NULL;
}

void check_free(void *block) {
    atomic_fetch_sub_explicit(&blocks, block != NULL, memory_order_relaxed);
    free(block);
}

int check_pthread_mutex_lock(pthread_mutex_t *lock) {
    refuse_in_handler("a call of pthread_mutex_lock");
    return pthread_mutex_lock(lock);
}

static ssize_t after(void (**hook)(void), ssize_t result) {
    int error = errno;
    if (result < 0 && error == EBADF)
        expect_failed("the waker to be open whenever it is used", "EBADF from a read or write",
                      "free_loop closed it under a thread that was still waking the loop, or it is "
                      "the wrong end");
    call_once(hook);
    errno = error;
    return result;
}

ssize_t check_read(int fd, void *bytes, size_t size) {
    call_once(&world.once_before_read);
    return after(&world.once_after_read, read(fd, bytes, size));
}

ssize_t check_recv(int fd, void *bytes, size_t size, int flags) {
    call_once(&world.once_before_read);
    return after(&world.once_after_read, recv(fd, bytes, size, flags));
}

ssize_t check_write(int fd, const void *bytes, size_t size) {
    call_once(&this_thread.before_write);
    return after(&this_thread.after_write, write(fd, bytes, size));
}

ssize_t check_send(int fd, const void *bytes, size_t size, int flags) {
    call_once(&this_thread.before_write);
    return after(&this_thread.after_write, send(fd, bytes, size, flags));
}
