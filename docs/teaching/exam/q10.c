#include "exam.h"

static void beat(void *arg) {
    say("periodic");
    work(30);
}

static void chain(void *arg) {
    say("chain");
    work(30);
    ioloop_call_later(LOOP, 100 * MS, chain, NULL);
}

int main(void) {
    struct periodic *periodic = periodic_new(LOOP, 100 * MS, beat, NULL);
    periodic_start(periodic);
    ioloop_call_later(LOOP, 350 * MS, stop, NULL);
    ioloop_start(LOOP);
    periodic_free(periodic);

    ioloop_call_later(LOOP, 100 * MS, chain, NULL);
    ioloop_call_later(LOOP, 400 * MS, stop, NULL);
    ioloop_start(LOOP);
    ioloop_close(LOOP);
}
