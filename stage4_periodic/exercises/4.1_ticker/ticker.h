/* Calls a function on a steady beat, for ever. */
#ifndef EXERCISE_TICKER_H
#define EXERCISE_TICKER_H

#include "ioloop.h"

struct ticker {
    struct ioloop *loop;
    int64_t interval;
    void (*function)(void);
    int64_t beat; /* yours to use */
};

/* The caller has set the first three. Returns 0, or -1 if memory is short. */
int ticker_start(struct ticker *ticker);

#endif
