/* Traces callbacks and timeouts, and explains the loop's waits. */
#include "trace_task.h"

struct traced_task {
    struct task task;
    const char *name, *kind;
    struct trace_run origin;
};

struct task ioloop_trace_make_stand_in(struct task task, const char *name, const char *kind) {
    struct traced_task *traced = malloc(sizeof *traced);
    if (!traced)
        return task;
    *traced = (struct traced_task){task, name, kind, ioloop_trace_origin()};
    return (struct task){ioloop_trace_run_stand_in, traced};
}

void ioloop_trace_run_stand_in(void *arg) {
    struct traced_task traced = *(struct traced_task *)arg;
    free(arg);
    ioloop_trace_enter(traced.name);
    traced.task.callback(traced.task.arg);
    ioloop_trace_leave(traced.kind, traced.origin);
}

static const char *name_of_earliest(const struct timeouts *timeouts) {
    struct task task = timeouts->slots[timeouts->heap[0].slot].task;
    const struct traced_task *traced = task.callback == ioloop_trace_run_stand_in ? task.arg : NULL;
    return traced && traced->name ? traced->name : "(no name)";
}

void ioloop_trace_why(int64_t timeout, const struct callbacks *callbacks,
                      const struct timeouts *timeouts) {
    if (timeout < 0)
        ioloop_trace_reason("no callback is queued and no timeout is set", "");
    else if (timeout == 0 && ioloop_callbacks_waiting(callbacks))
        ioloop_trace_reason("a callback is queued", "");
    else
        ioloop_trace_reason(timeout > 0 ? "the next timeout is " : "a timeout is due: ",
                            name_of_earliest(timeouts));
}
