/* Fetches URLs on the loop. For the loop's thread. */
#ifndef LOOP_FETCH_H
#define LOOP_FETCH_H

#include "scheduler.h"

/* With this driver, a scheduler does all its waiting on ioloop_instance(), which must exist. */
extern const struct driver loop_driver;

/* For when the loop has stopped for the last time. Ends any round that is still running, prints
 * what has arrived, and ends or detaches the threads. */
void loop_driver_shutdown(struct scheduler *scheduler);

#endif
