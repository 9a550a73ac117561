/* The selector's public calls as a program makes them. Each goes straight to the real one, unless
 * the observer is on. */
#define SELECTOR_IMPLEMENTATION /* here, the plain names mean the real calls */
#include "observer.h"

#include "clock.h"
#include "recording.h"
#include "trace.h"

#include <errno.h>
#include <poll.h>
#include <string.h>

enum { READY_RECORDED_MAX = 2048 };

/* ---- Making one ---- */

struct selector *selector_new_observed(void) {
    ioloop_observer_configure();
    struct selector *selector = selector_new();
    if (!selector || !ioloop_observing)
        return selector;
    const char *backend = selector_backend_name(selector);
    ioloop_observer_restart();
    ioloop_observer_lock();
    if (ioloop_selector_user)
        ioloop_selector_user->opened(selector);
    ioloop_record_begin('i', "open selector", "open");
    ioloop_record_address("selector", selector);
    ioloop_record_text("backend", backend);
    ioloop_record_end();
    ioloop_observer_unlock();
    ioloop_trace_open(backend ? backend : "(no name)");
    return selector;
}

void selector_free_observed(struct selector *selector) {
    if (selector && ioloop_observing) {
        ioloop_observer_lock();
        ioloop_record_begin('i', "close selector", "close");
        ioloop_record_address("selector", selector);
        ioloop_record_end();
        ioloop_work_remove_all(&ioloop_observed_handlers, selector);
        ioloop_observer_unlock();
    }
    selector_free(selector);
}

/* ---- Handlers ---- */

WHEN_OBSERVING bool is_ours_to_observe(struct selector *selector, int fd) {
    ioloop_observer_lock();
    bool is_ours = !ioloop_selector_user || !ioloop_selector_user->observes_fd(selector, fd);
    ioloop_observer_unlock();
    return is_ours;
}

int selector_register_named(struct selector *selector, int fd, unsigned events,
                            selector_handler *handler, void *arg, const char *name) {
    if (!ioloop_observing || !is_ours_to_observe(selector, fd))
        return selector_register(selector, fd, events, handler, arg);
    struct work *work = ioloop_handler_wrap(&handler, &arg, name);
    int result = selector_register(selector, fd, events, handler, arg);
    return ioloop_handler_added(result, selector, fd, events, work);
}

int selector_modify_observed(struct selector *selector, int fd, unsigned events) {
    if (!ioloop_observing || !is_ours_to_observe(selector, fd))
        return selector_modify(selector, fd, events);
    return ioloop_handler_modified(selector_modify(selector, fd, events), selector, fd, events);
}

int selector_set_handler_named(struct selector *selector, int fd, selector_handler *handler,
                               void *arg, const char *name) {
    if (!ioloop_observing || !is_ours_to_observe(selector, fd))
        return selector_set_handler(selector, fd, handler, arg);
    struct work *work = ioloop_handler_wrap(&handler, &arg, name);
    int result = selector_set_handler(selector, fd, handler, arg);
    return ioloop_handler_replaced(result, selector, fd, work);
}

int selector_unregister_observed(struct selector *selector, int fd) {
    if (!ioloop_observing || !is_ours_to_observe(selector, fd))
        return selector_unregister(selector, fd);
    return ioloop_handler_removed(selector_unregister(selector, fd), selector, fd);
}

/* ---- Waiting ---- */

static void report_wait(struct selector *selector, int64_t timeout) {
    struct wait_reason reason = {.code = "caller", .text = "the caller has a deadline"};
    if (timeout < 0)
        reason = (struct wait_reason){.code = "no deadline", .text = "there is no deadline"};
    ioloop_observer_end_turn();
    ioloop_trace_check_stall();
    ioloop_observer_lock();
    if (ioloop_selector_user)
        ioloop_selector_user->explain_wait(selector, timeout, &reason);
    ioloop_this_thread.phase = "wait";
    ioloop_record_begin('B', "wait", "wait");
    ioloop_record_address("selector", selector);
    ioloop_record_time("timeout", timeout < 0 ? NEVER : timeout);
    ioloop_record_text("reason", reason.code);
    if (reason.work.id)
        ioloop_record_number("work", reason.work.id);
    ioloop_record_end();
    ioloop_observer_unlock();
    ioloop_trace_wait(timeout, &reason);
}

/* selector_select says how many descriptors are ready, but not which. So we ask the kernel, about
 * a group of them at a time. Returns the work after that group. */
static const struct work *list_ready_in_group(const struct work *work, const void *selector,
                                              struct ready_text *text) {
    enum { GROUP = 256 };
    struct pollfd fds[GROUP];
    const struct work *asked[GROUP];
    nfds_t count = 0;
    for (; work && count < GROUP; work = work->next) {
        if (work->owner != selector || !work->events)
            continue;
        asked[count] = work;
        fds[count++] =
            (struct pollfd){.fd = (int)work->key,
                            .events = (short)((work->events & SELECTOR_READ ? POLLIN : 0) |
                                              (work->events & SELECTOR_WRITE ? POLLOUT : 0))};
    }
    while (poll(fds, count, 0) < 0 && errno == EINTR)
        continue;
    for (nfds_t i = 0; i < count; i++) {
        int found = fds[i].revents & (POLLERR | POLLHUP) ? fds[i].events : fds[i].revents;
        unsigned events =
            (found & POLLIN ? SELECTOR_READ : 0U) | (found & POLLOUT ? SELECTOR_WRITE : 0U);
        if (events && text->count < READY_RECORDED_MAX)
            ioloop_record_pair(fds[i].fd, events);
        if (events)
            ioloop_trace_list_ready(text, asked[i]);
    }
    return work;
}

static void report_wake(struct selector *selector, int64_t timeout, int count, int64_t slept) {
    const char *code = "ready", *words = NULL;
    if (count < 0)
        code = "error", words = strerror(errno);
    else if (count == 0 && timeout == 0)
        code = "nothing", words = "nothing is ready";
    else if (count == 0 && timeout > 0 && slept >= timeout)
        code = "deadline", words = "the deadline";
    else if (count == 0)
        code = "signal", words = "a signal";

    struct ready_text ready = {0};
    ioloop_observer_lock();
    ioloop_record_begin('E', "wait", "woke");
    ioloop_record_text("cause", code);
    ioloop_record_text("error", count < 0 ? words : NULL);
    ioloop_record_number("count", count < 0 ? 0 : count);
    ioloop_record_begin_list("ready");
    for (const struct work *work = ioloop_observed_handlers.first; work && count > 0;)
        work = list_ready_in_group(work, selector, &ready);
    ioloop_record_end_list();
    ioloop_record_end();
    ioloop_observer_unlock();
    ioloop_trace_woke(slept, words, &ready);
    ioloop_this_thread.has_waited = true;
}

WHEN_OBSERVING int observe_select(struct selector *selector, int64_t timeout) {
    report_wait(selector, timeout);
    int64_t began = ioloop_clock();
    int count = selector_select(selector, timeout);
    report_wake(selector, timeout, count, ioloop_clock() - began);
    return count;
}

int selector_select_observed(struct selector *selector, int64_t timeout) {
    if (ioloop_observing)
        return observe_select(selector, timeout);
    return selector_select(selector, timeout);
}

WHEN_OBSERVING void observe_dispatch(struct selector *selector) {
    selector_dispatch(selector);
    ioloop_observer_end_turn();
}

void selector_dispatch_observed(struct selector *selector) {
    if (ioloop_observing)
        observe_dispatch(selector);
    else
        selector_dispatch(selector);
}
