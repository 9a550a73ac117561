/* The same, on the fake clock, which starts from 0 in each test. */
#ifndef FAKE_TIME_H
#define FAKE_TIME_H

#include "fake_clock.h"
#include "on_the_loop.h"

static inline void open_loop_at_zero(void) {
    fake_clock_set(0);
    fake_clock_watch_waits(NULL);
    open_loop();
}

/* Notes "name@time". */
static inline void note_time(void *name) {
    note("%s@%lld", (const char *)name, (long long)ioloop_time(loop));
}

#endif
