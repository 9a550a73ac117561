/* A program whose second turn has all four parts: a callback, a timeout, a wait and a handler. */
#include "ioloop.h"

#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>

static struct ioloop *loop;

static void greet(void *arg) {
    (void)arg;
    puts("hello");
}

static void ring(void *arg) {
    (void)arg;
    puts("ring");
}

static void timed_out(void *arg) {
    (void)arg;
    puts("no answer");
    ioloop_stop(loop);
}

static void answered(void *arg) {
    (void)arg;
    puts("the thread has answered");
    ioloop_stop(loop);
}

static void *slow_thread(void *arg) {
    nanosleep(&(struct timespec){.tv_nsec = 400 * IOLOOP_MILLISECOND}, NULL);
    if (ioloop_add_callback(loop, answered, NULL) < 0)
        err(1, "cannot answer");
    return arg;
}

static void prepare(void *arg) {
    if (ioloop_add_callback(loop, greet, arg) < 0)
        err(1, "cannot add a callback");
    if (!ioloop_call_later(loop, 0, ring, arg))
        err(1, "cannot add a timeout");
}

int main(void) {
    pthread_t thread;
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (!(loop = ioloop_instance()))
        err(1, "cannot make the loop");
    if (!ioloop_call_later(loop, 0, prepare, NULL) ||
        !ioloop_call_later(loop, 5 * IOLOOP_SECOND, timed_out, NULL))
        err(1, "cannot add a timeout");
    if (pthread_create(&thread, NULL, slow_thread, NULL) != 0)
        errx(1, "cannot start a thread");
    if (ioloop_start(loop) < 0)
        err(1, "the loop failed");
    pthread_join(thread, NULL);
    ioloop_close(loop);
    return 0;
}
