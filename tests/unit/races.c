/* ioloop_close against a thread that is part way through a call. The thread is paused at the worst
 * moment, so these do not depend on luck. */
#include "on_the_loop.h"
#include "waker.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

void pausing_wake(const struct waker *waker);
void *pausing_realloc(void *block, size_t size);
void checked_free(void *block);

static atomic_bool pause_wake, pause_realloc, is_paused, has_closed;
static void *_Atomic moving; /* a block that realloc may have freed */

/* A right ioloop_close waits for this call, so the pause has to end by itself. */
void pausing_wake(const struct waker *waker) {
    if (pause_wake) {
        is_paused = true;
        poll(NULL, 0, 50);
        CHECK(!has_closed);
    }
    ioloop_waker_wake(waker);
}

void *pausing_realloc(void *block, size_t size) {
    moving = block;
    for (is_paused = pause_realloc; pause_realloc;)
        poll(NULL, 0, 1);
    moving = NULL;
    return realloc(block, size);
}

void checked_free(void *block) {
    CHECK(!block || block != moving);
    free(block);
}

static pthread_t start_and_await_pause(void *(*body)(void *)) {
    pthread_t thread;
    is_paused = false;
    CHECK_EQUAL(pthread_create(&thread, NULL, body, NULL), 0);
    while (!is_paused)
        poll(NULL, 0, 1);
    return thread;
}

static void *stop_it(void *arg) {
    ioloop_stop(loop);
    return arg;
}

static void a_close_waits_for_the_stop_that_ended_the_run(void) {
    open_loop();
    pause_wake = true;
    pthread_t thread = start_and_await_pause(stop_it);
    run();
    close_loop();
    has_closed = true;
    pthread_join(thread, NULL);
    pause_wake = false;
}

static void *add_one(void *arg) {
    CHECK_EQUAL(ioloop_add_callback(loop, stop, NULL), 0);
    return arg;
}

/* The child is killed, because a leak checker would count what the parent's thread was using. */
static void check_a_child_can_close(void) {
    int ends[2];
    CHECK_EQUAL(pipe(ends), 0);
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        close_loop();
        send_byte(ends[1]);
        poll(NULL, 0, 30000);
        _exit(0);
    }
    close(ends[1]);
    CHECK_EQUAL(read(ends[0], &(char){0}, 1), 1);
    close(ends[0]);
    CHECK(kill(child, SIGKILL) == 0 && waitpid(child, NULL, 0) == child);
}

static void a_child_closes_while_a_thread_was_adding(void) {
    CHECK_EQUAL(setenv("IOLOOP_TRACE", "1", true), 0);
    capture_stderr();
    open_loop();
    add_one(NULL);
    pause_realloc = true;
    pthread_t thread = start_and_await_pause(add_one);
    check_a_child_can_close();
    pause_realloc = false;
    pthread_join(thread, NULL);
    run();
    close_loop();
    captured_stderr();
}

int main(int argc, char **argv) {
    return RUN_TESTS(argc, argv, NULL, NULL, TEST(a_close_waits_for_the_stop_that_ended_the_run),
                     TEST(a_child_closes_while_a_thread_was_adding));
}
