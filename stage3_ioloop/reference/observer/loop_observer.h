/* What the parts of the loop's observer share. observer.h explains how it works. */
#ifndef IOLOOP_LOOP_OBSERVER_H
#define IOLOOP_LOOP_OBSERVER_H

#include "observer.h"

/* While this is set, a timeout that this thread adds is a step of that work, and takes its name. So
 * is one that such a timeout adds in its turn. */
extern _Thread_local const struct work *ioloop_whole_work;

/* ---- observed_tasks.c. Call these under the lock. ---- */

void ioloop_tasks_explain_wait(int64_t timeout, struct wait_reason *reason);
void ioloop_tasks_forget(const void *loop);

/* ---- ioloop_observed.c ---- */

/* Records a stop, and a change in the waker. Call it under the lock. */
void ioloop_observer_catch_up(void);

#endif
