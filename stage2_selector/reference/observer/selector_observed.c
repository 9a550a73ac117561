/* The selector's public calls as a program makes them. Each goes straight to the real one, unless
 * the observer is on. The labels are here too. */
#define SELECTOR_IMPLEMENTATION /* here, the plain names mean the real calls */
#include "observer.h"

#include "clock.h"
#include "labels.h"
#include "recording.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { READ_WRITE = SELECTOR_READ | SELECTOR_WRITE };
enum { READY_RECORDED_MAX = 2048, READY_TRACED_MAX = 6 };

struct work_list ioloop_observed_handlers = {.kind = "handler", .phase = "handlers"};

/* ---- Making one ---- */

struct selector *selector_new_observed(void) {
    ioloop_observer_configure();
    struct selector *selector = selector_new();
    if (!selector || !ioloop_observing)
        return selector;
    const char *backend = selector_backend_name(selector);
    ioloop_observer_restart();
    ioloop_observer_lock();
    if (ioloop_hooks)
        ioloop_hooks->opened(selector);
    ioloop_record_begin('i', "open selector", "open");
    ioloop_record_address("selector", selector);
    ioloop_record_text("backend", backend);
    ioloop_record_end();
    ioloop_observer_unlock();
    ioloop_trace("open", "a selector on %s", backend ? backend : "(no name)");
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

/* ---- Handlers, of the selector or of the loop ---- */

static struct work *find(const void *owner, int fd) {
    return ioloop_work_find(&ioloop_observed_handlers, owner, (uint64_t)fd);
}

static void record(const char *event, const struct work *work) {
    ioloop_work_record(event, work);
    ioloop_record_number("fd", (int64_t)work->key);
    ioloop_record_number("events", work->events);
}

static void call_handler(const struct work *work, unsigned events) {
    ((selector_handler *)work->function)((int)work->key, events, work->arg);
}

static void stand_in(int fd, unsigned events, void *arg) {
    struct work *work = arg;
    if (events && work->key == (uint64_t)fd)
        ioloop_observer_run(work, events, call_handler);
    else /* only a faulty selector gets here, and its fault must not be hidden */
        ((selector_handler *)work->function)(fd, events, work->arg);
}

struct work *ioloop_handler_wrap(selector_handler **handler, void **arg, const char *name) {
    struct work *work =
        ioloop_work_new(&ioloop_observed_handlers, (void (*)(void))(*handler), *arg, name);
    if (work) {
        *handler = stand_in;
        *arg = work;
    }
    return work;
}

static void add(struct work *work, const void *owner, int fd, struct work *replaced) {
    ioloop_work_add(work, owner, (uint64_t)fd);
    if (ioloop_hooks)
        ioloop_hooks->registered(work);
    record("add", work);
    ioloop_record_address("selector", owner);
    ioloop_record_text("role", work->role);
    if (replaced) {
        ioloop_record_number("replaces", replaced->id);
        ioloop_work_remove(replaced);
    }
    ioloop_record_end_with_flow('s', work->id);
}

int ioloop_handler_added(int result, const void *owner, int fd, unsigned events,
                         struct work *work) {
    struct observed_thread *thread = &ioloop_this_thread;
    ioloop_observer_lock();
    if (result == 0 && work) {
        work->events = events & READ_WRITE;
        if (*thread->fd_label && thread->labelled_fd == fd)
            memcpy(work->label, thread->fd_label, sizeof work->label);
        add(work, owner, fd, find(owner, fd));
    } else {
        free(work);
    }
    *thread->fd_label = '\0';
    ioloop_observer_unlock();
    return result;
}

int ioloop_handler_replaced(int result, const void *owner, int fd, struct work *work) {
    ioloop_observer_lock();
    struct work *old = find(owner, fd);
    if (result == 0 && work) {
        work->events = old ? old->events : 0;
        if (old && !*work->label)
            memcpy(work->label, old->label, sizeof work->label);
        add(work, owner, fd, old);
    } else {
        free(work);
    }
    ioloop_observer_unlock();
    return result;
}

int ioloop_handler_modified(int result, const void *owner, int fd, unsigned events) {
    ioloop_observer_lock();
    struct work *work = result == 0 ? find(owner, fd) : NULL;
    if (work) {
        work->events = events & READ_WRITE;
        record("change", work);
        ioloop_record_end();
    }
    ioloop_observer_unlock();
    return result;
}

int ioloop_handler_removed(int result, const void *owner, int fd) {
    ioloop_observer_lock();
    struct work *work = result == 0 ? find(owner, fd) : NULL;
    if (work) {
        record("remove", work);
        ioloop_record_end();
        ioloop_work_remove(work);
    }
    ioloop_observer_unlock();
    return result;
}

/* ---- The selector's calls for handlers ---- */

WHEN_OBSERVING bool is_ours_to_observe(struct selector *selector, int fd) {
    ioloop_observer_lock();
    bool is_ours = !ioloop_hooks || !ioloop_hooks->observes_fd(selector, fd);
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
    if (ioloop_hooks)
        ioloop_hooks->explain_wait(selector, timeout, &reason);
    ioloop_this_thread.phase = "wait";
    ioloop_record_begin('B', "wait", "wait");
    ioloop_record_address("selector", selector);
    ioloop_record_time("timeout", timeout < 0 ? NEVER : timeout);
    ioloop_record_text("reason", reason.code);
    if (reason.work.id)
        ioloop_record_number("work", reason.work.id);
    ioloop_record_end();
    ioloop_observer_unlock();

    char length[64];
    if (timeout > 0)
        snprintf(length, sizeof length, "up to %.3f ms", TRACE_MS(timeout));
    else
        snprintf(length, sizeof length, "%s", timeout < 0 ? "for ever" : "not at all");
    ioloop_trace("wait", "%s: %s%s%s%s%s", length, reason.text, reason.work.name,
                 TRACE_LABEL(&reason.work));
}

/* The descriptors that ended a wait, in words for the trace. */
struct ready_text {
    size_t count;
    char text[TRACE_LINE_SIZE];
};

static void describe_ready(struct ready_text *ready, const struct work *handler) {
    if (ready->count++ >= READY_TRACED_MAX)
        return;
    size_t used = strlen(ready->text), room = sizeof ready->text - used;
    const char *comma = used > 0 ? ", " : "";
    if (handler->role)
        snprintf(ready->text + used, room, "%sthe %s", comma, handler->role);
    else
        snprintf(ready->text + used, room, "%sfd %d%s%s%s", comma, (int)handler->key,
                 TRACE_LABEL(handler));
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
            describe_ready(text, asked[i]);
    }
    return work;
}

/* `error` is what the wait left in errno. Without EINTR, an early end may have any cause, such as a
 * descriptor that was closed while it was watched. */
static void report_wake(struct selector *selector, int64_t timeout, int count, int error,
                        int64_t slept) {
    struct ready_text ready = {.text = ""};
    const char *code = "ready", *words = ready.text;
    if (count < 0)
        code = "error", words = strerror(error);
    else if (count == 0 && timeout == 0)
        code = "nothing", words = "nothing is ready";
    else if (count == 0 && timeout > 0 && slept >= timeout)
        code = "deadline", words = "the deadline";
    else if (count == 0 && error == EINTR)
        code = "interrupted", words = "a signal";
    else if (count == 0)
        code = "unknown", words = "nothing is ready, and the cause is not known";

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

    char more[48] = "";
    if (ready.count > READY_TRACED_MAX)
        snprintf(more, sizeof more, " and %zu more", ready.count - READY_TRACED_MAX);
    ioloop_trace("woke", "after %.3f ms: %s%s", TRACE_MS(slept), *words ? words : "a descriptor",
                 more);
    ioloop_this_thread.has_waited = true;
}

WHEN_OBSERVING int observe_select(struct selector *selector, int64_t timeout) {
    report_wait(selector, timeout);
    int64_t began = ioloop_clock();
    int saved = errno;
    errno = 0;
    int count = selector_select(selector, timeout), error = errno;
    report_wake(selector, timeout, count, error, ioloop_clock() - began);
    errno = error ? error : saved;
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

/* ---- Labels ---- */

static void copy_label(char *to, const char *label) {
    ioloop_copy_text(to, WORK_LABEL_SIZE, label ? label : "", label ? strlen(label) : 0);
}

void ioloop_label_fd(int fd, const char *label) {
    if (!ioloop_observing)
        return;
    ioloop_observer_lock();
    struct work *work = find(NULL, fd);
    if (work) {
        copy_label(work->label, label);
        record("label", work);
        ioloop_record_text("label", work->label);
        ioloop_record_end();
    } else {
        copy_label(ioloop_this_thread.fd_label, label);
        ioloop_this_thread.labelled_fd = fd;
    }
    ioloop_observer_unlock();
}

void ioloop_label_next(const char *label) {
    if (ioloop_observing)
        copy_label(ioloop_this_thread.next_label, label);
}

void ioloop_note(const char *label, const char *text) {
    if (!ioloop_observing || !text)
        return;
    char cut_label[WORK_LABEL_SIZE], cut_text[WORK_LABEL_SIZE];
    ioloop_observer_lock();
    copy_label(cut_label, label);
    copy_label(cut_text, text);
    ioloop_record_begin('i', cut_text, "note");
    ioloop_record_text("text", cut_text);
    ioloop_record_text("label", cut_label);
    ioloop_record_end();
    ioloop_observer_unlock();
}

bool ioloop_labels_wanted(void) {
    return ioloop_observing;
}
