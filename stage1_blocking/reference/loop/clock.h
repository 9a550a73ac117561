/* The one clock of the whole project. Every time and duration is an int64_t of nanoseconds. */
#ifndef IOLOOP_CLOCK_H
#define IOLOOP_CLOCK_H

#include <stdint.h>

#define MICROSECOND INT64_C(1000)
#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)
#define NEVER INT64_MAX /* a deadline that is never reached */

/* The time now, from an arbitrary start. It is never negative and never goes back, even when
 * someone sets the date. Any thread may call it. */
int64_t ioloop_clock(void);

/* time + delay, or NEVER if the sum would overflow. `time` is not negative. */
static inline int64_t clock_after(int64_t time, int64_t delay) {
    return delay > NEVER - time ? NEVER : time + delay;
}

#endif
