/* The loop's public calls for the loop itself and its handlers, as a program makes them.
 *
 * A selector that is made inside ioloop_instance or ioloop_start is the loop's. A descriptor in it
 * that the program did not add must be the loop's own, and the first of those is the waker. */
#define IOLOOP_IMPLEMENTATION /* here, the plain names mean the real calls */
#include "ioloop.h"

#include "clock.h"
#include "loop_observer.h"
#include "recording.h"

#include <poll.h>
#include <unistd.h>

#define WAKER "waker"

static struct ioloop *_Atomic known_loop;
static _Atomic pid_t running_in; /* the process that is inside ioloop_start, or 0 */
static _Thread_local bool in_loop_code, in_handler_call;

/* These are under the observer's lock. */
static const void *loop_selector;
static int waker = -1;
static bool waker_has_byte;

/* A signal handler may stop the loop, and may not take a lock. So a stop is only noted here, and is
 * recorded before the next event. */
static struct {
    atomic_int thread; /* 0 if there is none to record */
    _Atomic int64_t time, run;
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

static void explain_wait(struct selector *selector, int64_t timeout, struct wait_reason *reason) {
    if (selector == loop_selector)
        ioloop_tasks_explain_wait(timeout, reason);
}

void ioloop_observer_catch_up(void) {
    if (!ioloop_recording_is_on())
        return;
    int thread = atomic_exchange(&stop.thread, 0);
    if (thread) {
        ioloop_record_begin_at('i', "stop", "stop", thread, stop.time);
        if (stop.run)
            ioloop_record_number("by", stop.run);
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
    static const struct selector_user user = {opened, observes_fd, registered, explain_wait,
                                              ioloop_observer_catch_up};
    ioloop_observer_configure();
    if (ioloop_observing) {
        ioloop_observer_lock();
        ioloop_selector_user = &user;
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

void ioloop_stop_observed(struct ioloop *loop) {
    if (ioloop_observing) {
        stop.time = ioloop_clock();
        stop.run = ioloop_this_thread.current.id;
        stop.thread = ioloop_thread_number();
    }
    ioloop_stop(loop);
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
    ioloop_tasks_forget(loop);
    ioloop_work_remove_all(&ioloop_observed_handlers, handler_owner());
    loop_selector = NULL;
    ioloop_observer_unlock();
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
