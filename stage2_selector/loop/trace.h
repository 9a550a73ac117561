/* IOLOOP_TRACE=1: a line on standard error for each wait, each waking and each callback.
 *
 * A traced callback is swapped, when it is scheduled, for a stand-in that notes where it came from,
 * times it and prints it. So the code that runs callbacks has no tracing in it. None of these calls
 * can fail. If memory is short, a callback simply runs untraced. */
#ifndef IOLOOP_TRACE_H
#define IOLOOP_TRACE_H

#include "selector.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

extern atomic_bool ioloop_tracing;

/* Reads the environment, and sets ioloop_tracing. */
void ioloop_trace_open(const char *backend);

/* Puts the stand-in in a handler's place, if tracing is on. Give the pair to forget when it is no
 * longer needed. That does nothing to any other handler. */
void ioloop_trace_wrap_handler(selector_handler **handler, void **arg, const char *name);
void ioloop_trace_forget_handler(selector_handler *handler, void *arg);

/* Has one descriptor shown by name, and not by number. */
void ioloop_trace_name_fd(int fd, const char *name);

/* ---- The rest is for when ioloop_tracing is true. Names must be strings that are never freed. */

void ioloop_trace_wait(int64_t timeout);
void ioloop_trace_woke(const int *ready, size_t count, int error);
void ioloop_trace_end_turn(void);

/* Gives the reason for the next wait: `reason`, and then `name`, which may be empty. */
void ioloop_trace_reason(const char *reason, const char *name);

/* One run of a callback. Number 0 is code outside any. */
struct trace_run {
    uint64_t number;
    const char *name;
};

/* The run that this thread is in now, and so the origin of whatever it schedules. */
struct trace_run ioloop_trace_origin(void);

/* Bracket a call. `kind` says what sort of callback it was. */
void ioloop_trace_enter(const char *name);
void ioloop_trace_leave(const char *kind, struct trace_run origin);

#endif
