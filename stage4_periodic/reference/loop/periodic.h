/* Tornado's PeriodicCallback: calls a function on a steady beat.
 *
 * Failure is -1 or NULL with errno set. These calls are for the loop's thread, and every one may be
 * made from inside the periodic's own callback. */
#ifndef IOLOOP_PERIODIC_H
#define IOLOOP_PERIODIC_H

#include "ioloop.h"

IOLOOP_BEGIN_PUBLIC

struct periodic;

/* Makes one that is not yet running, for the caller to free before the loop is closed.
 * EINVAL: `interval` is 0 or less, or there is no callback. */
struct periodic *periodic_new(struct ioloop *loop, int64_t interval, ioloop_callback *callback,
                              void *arg);

/* Moves each call off its beat by a random amount, up to half of `fraction` of the interval either
 * way. The beats stay where they are. It applies from the next call to be scheduled.
 * EINVAL: `fraction` is not from 0 to 1. */
int periodic_set_jitter(struct periodic *periodic, double fraction);

/* The beats fall at whole intervals from now, and the first is one interval away. Those that pass
 * while the callback runs or the loop is held up are skipped. If it is running, nothing changes.
 * Once started, it needs no more memory and cannot fail. */
int periodic_start(struct periodic *periodic);

/* There will be no more calls until it is started again. */
void periodic_stop(struct periodic *periodic);

bool periodic_is_running(const struct periodic *periodic);

/* Stops it and frees it. NULL is allowed. */
void periodic_free(struct periodic *periodic);

IOLOOP_END_PUBLIC

#include "periodic_observed.h" /* for the trace and the recording */

#endif
