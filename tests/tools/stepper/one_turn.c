/* A program on chapter 3's loop, whose second turn has all four parts: a callback, a timeout, a
 * wait and a handler. In mini.c, a callback and a timeout fall in one turn only by chance. */
#include "../../../stage3_ioloop/mini_loop.h"

#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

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
    stop();
}

static void answered(void *arg) {
    (void)arg;
    puts("the thread has answered");
    stop();
}

static void *slow_thread(void *arg) {
    usleep(400 * 1000);
    add_callback(answered, arg);
    return NULL;
}

static void prepare(void *arg) {
    add_callback(greet, arg);
    add_timeout(now(), ring, arg);
}

int main(void) {
    add_timeout(now(), prepare, NULL);
    add_timeout(now() + 5, timed_out, NULL);
    pthread_t thread;
    if (pthread_create(&thread, NULL, slow_thread, NULL) != 0)
        errx(1, "cannot start a thread");
    if (start() < 0)
        err(1, "cannot wait");
    pthread_join(thread, NULL);
    close_loop();
    return 0;
}
