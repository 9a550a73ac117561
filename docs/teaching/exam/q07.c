#include "exam.h"

static void a(void *arg) {
    say("a");
}

static void b(void *arg) {
    say("b");
}

static void c(void *arg) {
    say("c");
}

int main(void) {
    ioloop_call_later(LOOP, 30 * MS, a, NULL);
    ioloop_call_later(LOOP, 10 * MS, b, NULL);
    ioloop_add_callback(LOOP, c, NULL);
    ioloop_call_later(LOOP, 50 * MS, stop, NULL);
    say("start");
    ioloop_start(LOOP);
    say("end");
    ioloop_close(LOOP);
}
