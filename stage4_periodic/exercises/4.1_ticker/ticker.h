/* Calls a function on a steady beat, for ever. */
#ifndef EXERCISE_TICKER_H
#define EXERCISE_TICKER_H

#include "ioloop.h"
#include "loop_stubs.h" /* lets the check move the clock, and make calls fail */
#include "no_periodic.h"

struct ticker {
    struct ioloop *loop;
    int64_t interval; /* in nanoseconds; 1 or more */
    void (*function)(void);
    int64_t beat; /* yours to use; it may hold anything at first */
};

/* The caller has set the first three. Returns 0, or -1 if memory is short. */
int ticker_start(struct ticker *ticker);

#endif
