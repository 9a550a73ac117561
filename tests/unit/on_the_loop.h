/* What the tests of the loop and the things built on it share: a fresh loop for each test. */
#ifndef ON_THE_LOOP_H
#define ON_THE_LOOP_H

#include "ioloop.h"
#include "unit.h"

static struct ioloop *loop;

static inline void open_loop(void) {
    CHECK((loop = ioloop_instance()) != NULL);
}

static inline void close_loop(void) {
    ioloop_close(loop);
}

static inline void stop(void *unused) {
    (void)unused;
    ioloop_stop(loop);
}

static inline void run(void) {
    CHECK_EQUAL(ioloop_start(loop), 0);
}

static inline void run_until(int64_t time) {
    CHECK(ioloop_add_timeout(loop, time, stop, NULL));
    run();
}

#endif
