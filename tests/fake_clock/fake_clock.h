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

/* Has the clock move on by this much after each reading, as a real one does. It is 0 at first. */
void fake_clock_set_tick(int64_t duration);

/* How many waits the loop has made, and the timeout of the last (negative: for ever). */
size_t fake_clock_waits(void);
int64_t fake_clock_last_timeout(void);

/* Has `watcher` called just before each wait, with its timeout. NULL removes it. */
void fake_clock_watch_waits(void (*watcher)(int64_t timeout));

/* What is called in place of selector_select. If no descriptor is ready, the clock jumps to
 * the end of the timeout. A wait for ever is real, since another thread may end it. */
int fake_clock_select(struct selector *selector, int64_t timeout);

/* Has `wait` do each wait in place of that, so that a test can fail it or cut it short. NULL undoes
 * this. To look at the descriptors, `wait` calls fake_clock_real_wait, which takes real time. */
typedef int fake_clock_wait(struct selector *selector, int64_t timeout);
void fake_clock_replace_wait(fake_clock_wait *wait);
int fake_clock_real_wait(struct selector *selector, int64_t timeout);

#endif
