/* For checks on the fake clock: what the learner's code has left on the loop. */
#ifndef CHECK_LOOP_STATE_H
#define CHECK_LOOP_STATE_H

#include "ioloop.h"

#define HOUR (3600 * IOLOOP_SECOND)
#define DAY (24 * HOUR)

/* A real clock does not start at 0. This time is too large for an int or a double to hold. */
#define LONG_UPTIME (200 * DAY + 7)

/* The time now. Unlike ioloop_time under loop_stubs.h, it never moves the clock. */
int64_t loop_time(void);

/* Runs the loop for a day, in which it must do what is ready and then sleep without a break. */
void run_until_idle(const char *cause_if_woken);

/* No descriptor that has been closed still has a handler. */
void expect_no_stale_handler(void);

#endif
