#include "exam.h"

static struct periodic *periodic;

static void beat(void *arg) {
    say("beat");
}

static void hog(void *arg) {
    work(170);
}

static void start_twice(void *arg) {
    periodic_start(periodic);
}

static void restart(void *arg) {
    periodic_stop(periodic);
    periodic_start(periodic);
}

int main(void) {
    periodic = periodic_new(LOOP, 100 * MS, beat, NULL);
    periodic_start(periodic);
    ioloop_call_later(LOOP, 150 * MS, hog, NULL);
    ioloop_call_later(LOOP, 430 * MS, start_twice, NULL);
    ioloop_call_later(LOOP, 540 * MS, restart, NULL);
    ioloop_call_later(LOOP, 700 * MS, stop, NULL);
    ioloop_start(LOOP);
    periodic_free(periodic);
    ioloop_close(LOOP);
}
