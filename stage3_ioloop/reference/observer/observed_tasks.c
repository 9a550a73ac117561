/* The loop's public calls for callbacks and timeouts, as a program makes them. Each goes straight
 * to the real one, unless the observer is on. */
#define IOLOOP_IMPLEMENTATION /* here, the plain names mean the real calls */
#include "ioloop.h"

#include "clock.h"
#include "loop_observer.h"
#include "recording.h"

#include <stdlib.h>
#include <string.h>

_Thread_local const struct work *ioloop_whole_work;

static struct work_list callbacks = {.kind = "callback", .phase = "callbacks"};
static struct work_list timeouts = {.kind = "timeout", .phase = "timeouts"};

/* The timeout that is due first, or NULL if that has to be found again. */
static const struct work *earliest;

/* When this turn's first timeout ran. */
static _Thread_local int64_t timeouts_began;

static void call_task(const struct work *work, unsigned events) {
    (void)events;
    const struct work *outer = ioloop_whole_work;
    ioloop_whole_work = work->part_of ? work : NULL;
    ((ioloop_callback *)work->function)(work->arg);
    ioloop_whole_work = outer;
}

static void record_removal(struct work *work) {
    ioloop_work_record("remove", work);
    ioloop_record_end();
    ioloop_work_remove(work);
}

/* ---- Callbacks ---- */

static void run_callback(void *work) {
    ioloop_observer_run(work, 0, call_task);
}

/* It is recorded first, because the loop may run it before the real call has returned. */
WHEN_OBSERVING int observe_add_callback(struct ioloop *loop, ioloop_callback *callback, void *arg,
                                        const char *name) {
    struct work *work = ioloop_work_new(&callbacks, (void (*)(void))callback, arg, name);
    if (!work)
        return ioloop_add_callback(loop, callback, arg);
    ioloop_observer_lock();
    ioloop_work_add(work, loop, (uintptr_t)work);
    ioloop_work_record("add", work);
    ioloop_record_end_with_flow('s', work->id);
    ioloop_observer_unlock();

    int result = ioloop_add_callback(loop, run_callback, work);
    ioloop_observer_lock();
    if (result < 0)
        record_removal(work);
    ioloop_observer_catch_up();
    ioloop_observer_unlock();
    return result;
}

int ioloop_add_callback_named(struct ioloop *loop, ioloop_callback *callback, void *arg,
                              const char *name) {
    if (ioloop_observing)
        return observe_add_callback(loop, callback, arg, name);
    return ioloop_add_callback(loop, callback, arg);
}

/* ---- Timeouts. Their list is in the order in which they were set or last moved. ---- */

static void run_timeout(void *work) {
    ioloop_observer_end_turn();
    if (ioloop_this_thread.phase != timeouts.phase)
        timeouts_began = ioloop_clock();
    ioloop_observer_lock();
    earliest = NULL;
    ioloop_observer_unlock();
    ioloop_observer_run(work, 0, call_task);
}

/* As ioloop.h says, a past deadline that another timeout sets counts as now. */
static void set_deadline(struct work *work, int64_t deadline) {
    bool in_timeout = ioloop_this_thread.current.id && ioloop_this_thread.phase == timeouts.phase;
    work->deadline = in_timeout && deadline < timeouts_began ? timeouts_began : deadline;
    if (earliest && (earliest == work || work->deadline < earliest->deadline))
        earliest = NULL;
    ioloop_record_time("deadline", work->deadline);
}

static struct work *new_timeout(ioloop_callback *callback, void *arg, const char *name) {
    struct work *work = ioloop_work_new(&timeouts, (void (*)(void))callback, arg, name);
    const struct work *whole = ioloop_whole_work;
    if (work && whole) {
        memcpy(work->name, whole->name, sizeof work->name);
        memcpy(work->label, whole->label, sizeof work->label);
        work->site = whole->site;
        work->part_of = whole->part_of ? whole->part_of : whole->id;
    }
    return work;
}

/* `set` is the real call, and `time` is the deadline or the delay that it takes. */
WHEN_OBSERVING ioloop_timeout observe_add_timeout(
    struct ioloop *loop, int64_t time, ioloop_callback *callback, void *arg, const char *name,
    ioloop_timeout (*set)(struct ioloop *, int64_t, ioloop_callback *, void *)) {
    struct work *work = new_timeout(callback, arg, name);
    if (!work)
        return set(loop, time, callback, arg);
    int64_t deadline = set == ioloop_call_later ? clock_after(ioloop_clock(), time) : time;
    ioloop_timeout timeout = set(loop, time, run_timeout, work);
    ioloop_observer_lock();
    if (timeout) {
        ioloop_work_add(work, loop, timeout);
        ioloop_work_record("add", work);
        set_deadline(work, deadline);
        ioloop_record_end_with_flow('s', work->id);
    } else {
        free(work);
    }
    ioloop_observer_unlock();
    return timeout;
}

ioloop_timeout ioloop_add_timeout_named(struct ioloop *loop, int64_t deadline,
                                        ioloop_callback *callback, void *arg, const char *name) {
    if (ioloop_observing)
        return observe_add_timeout(loop, deadline, callback, arg, name, ioloop_add_timeout);
    return ioloop_add_timeout(loop, deadline, callback, arg);
}

ioloop_timeout ioloop_call_later_named(struct ioloop *loop, int64_t delay,
                                       ioloop_callback *callback, void *arg, const char *name) {
    if (ioloop_observing)
        return observe_add_timeout(loop, delay, callback, arg, name, ioloop_call_later);
    return ioloop_call_later(loop, delay, callback, arg);
}

WHEN_OBSERVING int observe_move(struct ioloop *loop, ioloop_timeout timeout, int64_t deadline) {
    int result = ioloop_move_timeout(loop, timeout, deadline);
    ioloop_observer_lock();
    struct work *work = result == 0 ? ioloop_work_find(&timeouts, loop, timeout) : NULL;
    if (work) {
        ioloop_work_move_to_end(work);
        ioloop_work_record("change", work);
        set_deadline(work, deadline);
        ioloop_record_end();
    }
    ioloop_observer_unlock();
    return result;
}

int ioloop_move_timeout_observed(struct ioloop *loop, ioloop_timeout timeout, int64_t deadline) {
    if (ioloop_observing)
        return observe_move(loop, timeout, deadline);
    return ioloop_move_timeout(loop, timeout, deadline);
}

WHEN_OBSERVING void observe_remove(struct ioloop *loop, ioloop_timeout timeout) {
    ioloop_remove_timeout(loop, timeout);
    ioloop_observer_lock();
    struct work *work = ioloop_work_find(&timeouts, loop, timeout);
    if (work == earliest)
        earliest = NULL;
    if (work)
        record_removal(work);
    ioloop_observer_unlock();
}

void ioloop_remove_timeout_observed(struct ioloop *loop, ioloop_timeout timeout) {
    if (ioloop_observing)
        observe_remove(loop, timeout);
    else
        ioloop_remove_timeout(loop, timeout);
}

/* ---- For the rest of the observer ---- */

static const struct work *find_earliest(void) {
    const struct work *best = timeouts.first;
    for (const struct work *work = best; work; work = work->next)
        best = work->deadline < best->deadline ? work : best;
    return best;
}

void ioloop_tasks_explain_wait(int64_t timeout, struct wait_reason *reason) {
    if (!earliest)
        earliest = find_earliest();
    bool has_deadline = earliest && earliest->deadline != NEVER;
    if (timeout < 0 && !has_deadline) {
        reason->code = "idle";
        reason->text = "no callback is queued and no timeout is set";
    } else if (timeout == 0 && callbacks.first) {
        reason->code = "callback";
        reason->text = "a callback is queued";
    } else if (timeout >= 0 && has_deadline) {
        reason->code = "timeout";
        reason->text = timeout > 0 ? "the next timeout is " : "a timeout is due: ";
        reason->work = *earliest;
    }
}

void ioloop_tasks_forget(const void *loop) {
    earliest = NULL;
    ioloop_work_remove_all(&callbacks, loop);
    ioloop_work_remove_all(&timeouts, loop);
}
