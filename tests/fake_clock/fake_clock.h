/* A clock that moves only when it is told to, or when the loop would sleep. Tests of time on it are
 * exact and take no time. Descriptors are still real. */
#ifndef FAKE_CLOCK_H
#define FAKE_CLOCK_H

#include "selector.h"

#include <stddef.h>
#include <stdint.h>

/* The clock starts at 0. Advancing it inside a callback stands for work that takes that long. */
void fake_clock_set(int64_t time);
void fake_clock_advance(int64_t duration);

/* How many waits the loop has made, and the timeout of the last (negative: for ever). */
size_t fake_clock_waits(void);
int64_t fake_clock_last_timeout(void);

/* Has `watcher` called just before each wait, with its timeout. NULL removes it. */
void fake_clock_watch_waits(void (*watcher)(int64_t timeout));

/* What is called in place of selector_select. If no descriptor is ready, the clock jumps to
 * the end of the timeout. A wait for ever is real, since another thread may end it. */
int fake_clock_select(struct selector *selector, int64_t timeout);

#endif
