/* The event loop. It runs three kinds of work, on one thread, one piece at a time:
 *
 *     callbacks   as soon as possible
 *     timeouts    when a deadline has come
 *     handlers    when a descriptor is ready
 *
 * Failure is -1, NULL or a zero handle with errno set, and leaves the loop as it was. The loop
 * never owns a descriptor or an `arg`. Unless it says otherwise, a call may be made from any
 * callback, timeout or handler, and must not be made from another thread while the loop runs.
 * A C++ exception must not leave a callback, timeout or handler. */
#ifndef IOLOOP_H
#define IOLOOP_H

#include "ioloop_public.h"

#include <stdbool.h>
#include <stdint.h>

IOLOOP_BEGIN_PUBLIC

struct ioloop;

/* Times are nanoseconds on the monotonic clock. */
#define IOLOOP_MILLISECOND INT64_C(1000000)
#define IOLOOP_SECOND INT64_C(1000000000)
#define IOLOOP_NEVER INT64_MAX

/* Readiness is level-triggered. After an error or a hang-up, a handler gets the READ or WRITE that
 * it asked for. ERROR may come with it, as a hint. */
enum { IOLOOP_READ = 1, IOLOOP_WRITE = 2, IOLOOP_ERROR = 4 };

typedef void ioloop_callback(void *arg);
typedef void ioloop_handler(int fd, unsigned events, void *arg);

/* Names one timeout for as long as its loop is open. It is never 0 and never used again. */
typedef uint64_t ioloop_timeout;

/* ---- The loop ---- */

/* The process's one loop, made at the first call and again after ioloop_close. Any thread may call
 * it, and once the loop exists so may a signal handler. EINVAL: IOLOOP_BACKEND is not valid here.
 */
struct ioloop *ioloop_instance(void);

/* Puts the errno value of a failed ioloop_instance into words. */
const char *ioloop_explain(int error);

/* Runs the loop on this thread until ioloop_stop. Work that has not run is kept for the next start,
 * even if the wait itself fails. EBUSY: it is running already. */
int ioloop_start(struct ioloop *loop);

/* Makes ioloop_start return, once this turn's work is done. If the loop is not running, the next
 * start returns at once. Any thread or signal handler may call it. It leaves errno alone. */
void ioloop_stop(struct ioloop *loop);

/* Whether the loop is inside ioloop_start, and whether it has a stop that it has not yet obeyed.
 * Any thread may ask. */
bool ioloop_running(struct ioloop *loop);
bool ioloop_stopping(struct ioloop *loop);

/* Frees the loop, and drops its work without running it. No other call may begin after this one has
 * begun. A thread may still be finishing the ioloop_stop or ioloop_add_callback that ended the run.
 * From inside the loop it does nothing, except in a forked child: that may close its copy, must do
 * nothing else with it, and must not return to it. NULL is allowed. */
void ioloop_close(struct ioloop *loop);

/* The time now. It reads the clock at each call. Any thread may ask. */
int64_t ioloop_time(struct ioloop *loop);

/* ---- Callbacks ---- */

/* Has `callback` called once, when the next turn begins. Callbacks run in the order in which they
 * were added. Any thread may call it, but not a signal handler. */
int ioloop_add_callback(struct ioloop *loop, ioloop_callback *callback, void *arg);

/* ---- Timeouts ---- */

/* Has `callback` called once, at `deadline` or `delay` from now, and never earlier. Timeouts with
 * equal deadlines run in the order in which they were set. One that is set by another timeout waits
 * for the next turn at least, and a deadline in the past then counts as now. */
ioloop_timeout ioloop_add_timeout(struct ioloop *loop, int64_t deadline, ioloop_callback *callback,
                                  void *arg);
ioloop_timeout ioloop_call_later(struct ioloop *loop, int64_t delay, ioloop_callback *callback,
                                 void *arg);

/* Gives a timeout a new deadline, as removing and adding it would, but keeps its handle and needs
 * no memory. ENOENT, the only error: it has fired or been removed. */
int ioloop_move_timeout(struct ioloop *loop, ioloop_timeout timeout, int64_t deadline);

/* The timeout will not run. Harmless if it is 0, has fired or has been removed. */
void ioloop_remove_timeout(struct ioloop *loop, ioloop_timeout timeout);

/* ---- Handlers ---- */

/* Makes a descriptor non-blocking and close-on-exec, as one with a handler should be. It is
 * selector_prepare_fd. To read standard input, use ioloop_input.h, which needs no preparing. */
int ioloop_prepare_fd(int fd);

/* Has `handler` called in each turn in which `fd` is ready for any of `events`, which may be 0.
 * EEXIST: it has a handler. EBADF: it is not open. EPERM: it is a file on disk. EINVAL: no handler,
 * or unknown events. EMFILE: the back end is select, and fd is FD_SETSIZE or more. */
int ioloop_add_handler(struct ioloop *loop, int fd, unsigned events, ioloop_handler *handler,
                       void *arg);

/* Changes what is waited for. If `fd` was closed and opened again while it had a handler, call this
 * before the next wait, even with the same events. ENOENT: `fd` has no handler. */
int ioloop_update_handler(struct ioloop *loop, int fd, unsigned events);

/* Changes which handler is called. ENOENT: `fd` has no handler. EINVAL: `handler` is NULL. */
int ioloop_set_handler(struct ioloop *loop, int fd, ioloop_handler *handler, void *arg);

/* Call it before closing `fd`. The handler is not called again, even in this turn. ENOENT, the only
 * error: `fd` has no handler. */
int ioloop_remove_handler(struct ioloop *loop, int fd);

IOLOOP_END_PUBLIC

#include "ioloop_observed.h" /* for the trace and the recording */

#endif
