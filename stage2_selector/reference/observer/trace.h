/* IOLOOP_TRACE=1: a line on standard error for each wait, each waking and each run. These calls do
 * nothing while it is off. Those that print must be made without the observer's lock. */
#ifndef IOLOOP_TRACE_H
#define IOLOOP_TRACE_H

#include "observer.h"

enum { TRACE_LINE_SIZE = 2048 };

/* The descriptors that ended a wait, in words. */
struct ready_text {
    size_t count;
    char text[TRACE_LINE_SIZE];
};

/* Reads the environment, and returns whether the trace is on. */
bool ioloop_trace_configure(void);

/* Sets the trace's clock to 0. */
void ioloop_trace_restart(void);

void ioloop_trace_open(const char *backend);
void ioloop_trace_wait(int64_t timeout, const struct wait_reason *reason);
void ioloop_trace_list_ready(struct ready_text *ready, const struct work *handler);

/* `cause` is NULL if descriptors ended the wait. */
void ioloop_trace_woke(int64_t slept, const char *cause, const struct ready_text *ready);

/* Reports the current run, which has just returned. */
void ioloop_trace_ran(const struct work *work, unsigned events, int64_t took);

/* Call it before each wait and run. It reports a long time spent since the last one. */
void ioloop_trace_check_stall(void);

#endif
