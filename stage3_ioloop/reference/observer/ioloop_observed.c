/* The loop's public calls as a program makes them. Each goes straight to the real one, unless the
 * observer is on.
 *
 * A selector that is made inside ioloop_instance or ioloop_start is the loop's. A descriptor in it
 * that the program did not add must be the loop's own, and the first of those is the waker. */
#define IOLOOP_IMPLEMENTATION /* here, the plain names mean the real calls */
#include "ioloop.h"

#include "clock.h"
#include "observer.h"
#include "recording.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WAKER "waker"

static struct ioloop *_Atomic known_loop;
static _Atomic pid_t running_in; /* the process that is inside ioloop_start, or 0 */
static _Thread_local bool in_loop_code, in_handler_call;
static _Thread_local int64_t timeouts_began; /* when this turn's first timeout ran */

/* These are under the observer's lock. */
static const void *loop_selector;
static int waker = -1;
static bool waker_has_byte;
static struct work_list callbacks = {.kind = "callback", .phase = "callbacks"};
static struct work_list timeouts = {.kind = "timeout", .phase = "timeouts"};
static const struct work *earliest; /* the timeout that is due first, or NULL if not known */

/* A signal handler may stop the loop, and may not take a lock. So a stop is only noted here, and is
 * recorded before the next event. */
static struct {
    atomic_int thread; /* 0 if there is none to record */
    _Atomic int64_t time;
    const char *_Atomic caller;
} stop;

/* ---- What the selector's observer is told ---- */

/* The handlers of a loop that has no selector still need an owner. */
static const void *handler_owner(void) {
    static const char no_selector;
    return loop_selector ? loop_selector : &no_selector;
}

static void opened(struct selector *selector) {
    if (in_loop_code && !ioloop_this_thread.current.id)
        loop_selector = selector;
}

static bool observes_fd(struct selector *selector, int fd) {
    if (selector != loop_selector)
        return false;
    const struct work *work = ioloop_work_find(&ioloop_observed_handlers, selector, (uint64_t)fd);
    return in_handler_call || (work && !work->role);
}

static void registered(struct work *handler) {
    if (handler->owner != loop_selector || in_handler_call)
        return;
    if (waker < 0)
        waker = (int)handler->key;
    handler->role = waker == (int)handler->key ? WAKER : "loop's own descriptor";
}

static const struct work *find_earliest(void) {
    const struct work *best = timeouts.first;
    for (const struct work *work = best; work; work = work->next)
        best = work->deadline < best->deadline ? work : best;
    return best;
}

static void explain_wait(struct selector *selector, int64_t timeout, struct wait_reason *reason) {
    if (selector != loop_selector)
        return;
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

/* Records a stop, and a change in the waker. */
static void record_unseen(void) {
    if (!ioloop_recording_is_on())
        return;
    int thread = atomic_exchange(&stop.thread, 0);
    if (thread) {
        ioloop_record_begin_at('i', "stop", "stop", thread, stop.time);
        ioloop_record_text("function", stop.caller);
        ioloop_record_end();
    }
    struct pollfd read_end = {.fd = waker, .events = POLLIN};
    if (waker >= 0 && poll(&read_end, 1, 0) >= 0 &&
        (read_end.revents == POLLIN) != waker_has_byte) {
        waker_has_byte = !waker_has_byte;
        ioloop_record_begin_at('i', WAKER, WAKER, ioloop_thread_number(), ioloop_clock());
        ioloop_record_number("has_byte", waker_has_byte);
        ioloop_record_end();
    }
}

/* ---- The loop ---- */

static void record(const char *event) {
    ioloop_observer_lock();
    ioloop_record_begin('i', event, event);
    ioloop_record_end();
    ioloop_observer_unlock();
}

WHEN_OBSERVING struct ioloop *make_loop(void) {
    static const struct observer_hooks hooks = {opened, observes_fd, registered, explain_wait,
                                                record_unseen};
    ioloop_observer_configure();
    if (ioloop_observing) {
        ioloop_observer_lock();
        ioloop_hooks = &hooks;
        ioloop_observer_unlock();
        ioloop_observer_restart();
    }
    in_loop_code = true;
    struct ioloop *loop = ioloop_instance();
    in_loop_code = false;
    if (loop && !atomic_exchange(&known_loop, loop) && ioloop_observing)
        record("open loop");
    return loop;
}

struct ioloop *ioloop_instance_observed(void) {
    return known_loop ? ioloop_instance() : make_loop();
}

int ioloop_start_observed(struct ioloop *loop) {
    pid_t none = 0;
    if (!atomic_compare_exchange_strong(&running_in, &none, getpid()))
        return ioloop_start(loop); /* which should refuse */
    if (ioloop_observing)
        record("start");
    in_loop_code = true;
    int result = ioloop_start(loop);
    in_loop_code = false;
    ioloop_this_thread.phase = NULL;
    if (ioloop_observing)
        record("return");
    running_in = 0;
    return result;
}

/* The current run may not be the caller: a signal handler may have interrupted it. */
void ioloop_stop_named(struct ioloop *loop, const char *caller) {
    if (ioloop_observing) {
        stop.time = ioloop_clock();
        stop.caller = caller;
        stop.thread = ioloop_thread_number();
    }
    ioloop_stop(loop);
}

void ioloop_stop_observed(struct ioloop *loop) {
    ioloop_stop_named(loop, NULL);
}

void ioloop_close_observed(struct ioloop *loop) {
    bool will_close = loop && running_in != getpid();
    if (will_close) {
        known_loop = NULL;
        running_in = 0;
    }
    if (!will_close || !ioloop_observing) {
        ioloop_close(loop);
        return;
    }
    ioloop_observer_lock();
    ioloop_record_begin('i', "close loop", "close loop");
    ioloop_record_end();
    waker = -1;
    waker_has_byte = false;
    ioloop_observer_unlock();

    ioloop_close(loop);

    ioloop_observer_lock();
    earliest = NULL;
    ioloop_work_remove_all(&callbacks, loop);
    ioloop_work_remove_all(&timeouts, loop);
    ioloop_work_remove_all(&ioloop_observed_handlers, handler_owner());
    loop_selector = NULL;
    ioloop_observer_unlock();
}

/* ---- Callbacks ---- */

static void call_function(const struct work *work, unsigned events) {
    (void)events;
    const struct work *outer = ioloop_this_thread.whole;
    ioloop_this_thread.whole = work->part_of ? work : NULL;
    ((ioloop_callback *)work->function)(work->arg);
    ioloop_this_thread.whole = outer;
}

static void record_removal(struct work *work) {
    ioloop_work_record("remove", work);
    ioloop_record_end();
    ioloop_work_remove(work);
}

static void run_callback(void *work) {
    ioloop_observer_run(work, 0, call_function);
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
    record_unseen();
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
    ioloop_observer_run(work, 0, call_function);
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
    const struct work *whole = ioloop_this_thread.whole;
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

/* ---- Handlers. They are observed here, since only here are their names known. ---- */

static int end_handler_call(int result) {
    in_handler_call = false;
    return result;
}

WHEN_OBSERVING int observe_add_handler(struct ioloop *loop, int fd, unsigned events,
                                       ioloop_handler *handler, void *arg, const char *name) {
    in_handler_call = true;
    struct work *work = ioloop_handler_wrap(&handler, &arg, name);
    int result = ioloop_add_handler(loop, fd, events, handler, arg);
    return end_handler_call(ioloop_handler_added(result, handler_owner(), fd, events, work));
}

int ioloop_add_handler_named(struct ioloop *loop, int fd, unsigned events, ioloop_handler *handler,
                             void *arg, const char *name) {
    if (ioloop_observing)
        return observe_add_handler(loop, fd, events, handler, arg, name);
    return ioloop_add_handler(loop, fd, events, handler, arg);
}

int ioloop_update_handler_observed(struct ioloop *loop, int fd, unsigned events) {
    if (!ioloop_observing)
        return ioloop_update_handler(loop, fd, events);
    int result = ioloop_update_handler(loop, fd, events);
    return ioloop_handler_modified(result, handler_owner(), fd, events);
}

int ioloop_set_handler_named(struct ioloop *loop, int fd, ioloop_handler *handler, void *arg,
                             const char *name) {
    if (!ioloop_observing)
        return ioloop_set_handler(loop, fd, handler, arg);
    in_handler_call = true;
    struct work *work = ioloop_handler_wrap(&handler, &arg, name);
    int result = ioloop_set_handler(loop, fd, handler, arg);
    return end_handler_call(ioloop_handler_replaced(result, handler_owner(), fd, work));
}

int ioloop_remove_handler_observed(struct ioloop *loop, int fd) {
    if (!ioloop_observing)
        return ioloop_remove_handler(loop, fd);
    int result = ioloop_remove_handler(loop, fd);
    return ioloop_handler_removed(result, handler_owner(), fd);
}
