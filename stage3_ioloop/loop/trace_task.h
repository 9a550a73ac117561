/* The trace's side of callbacks and timeouts. See trace.h for how it works. */
#ifndef IOLOOP_TRACE_TASK_H
#define IOLOOP_TRACE_TASK_H

#include "callbacks.h"
#include "task.h"
#include "timeouts.h"
#include "trace.h"

#include <stdlib.h>

struct task ioloop_trace_make_stand_in(struct task task, const char *name, const char *kind);
void ioloop_trace_run_stand_in(void *arg);

/* Returns the task, or its stand-in if tracing is on. Any thread may call it. The result must be
 * either run once or forgotten. */
static inline struct task ioloop_trace_task(struct task task, const char *name, const char *kind) {
    return ioloop_tracing ? ioloop_trace_make_stand_in(task, name, kind) : task;
}

static inline void ioloop_trace_forget_task(struct task task) {
    if (task.callback == ioloop_trace_run_stand_in)
        free(task.arg);
}

/* Tells the trace why the loop chose this timeout for its next wait. */
void ioloop_trace_why(int64_t timeout, const struct callbacks *callbacks,
                      const struct timeouts *timeouts);

#endif
