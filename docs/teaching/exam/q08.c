#include "exam.h"

static ioloop_timeout third;

static void late(void *arg) {
    say("late");
}

static void second(void *arg) {
    say("second");
    ioloop_remove_timeout(LOOP, third);
    ioloop_call_later(LOOP, 10 * MS, late, NULL);
}

static void first(void *arg) {
    say("first");
    work(50);
}

int main(void) {
    ioloop_call_later(LOOP, 10 * MS, first, NULL);
    ioloop_call_later(LOOP, 20 * MS, second, NULL);
    third = ioloop_call_later(LOOP, 30 * MS, stop, NULL);
    ioloop_call_later(LOOP, 100 * MS, stop, NULL);
    ioloop_start(LOOP);
    say("end");
    ioloop_close(LOOP);
}
