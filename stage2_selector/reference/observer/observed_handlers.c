/* Observes handlers, and keeps the labels. */
#include "observer.h"

#include "labels.h"
#include "recording.h"

#include <stdlib.h>
#include <string.h>

enum { READ_WRITE = SELECTOR_READ | SELECTOR_WRITE };

struct work_list ioloop_observed_handlers = {.kind = "handler", .phase = "handlers"};

static struct work *find(const void *owner, int fd) {
    return ioloop_work_find(&ioloop_observed_handlers, owner, (uint64_t)fd);
}

static void record(const char *event, const struct work *work) {
    ioloop_work_record(event, work);
    ioloop_record_number("fd", (int64_t)work->key);
    ioloop_record_number("events", work->events);
}

/* ---- Running ---- */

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

/* ---- Changes ---- */

static void add(struct work *work, const void *owner, int fd, struct work *replaced) {
    ioloop_work_add(work, owner, (uint64_t)fd);
    if (ioloop_selector_user)
        ioloop_selector_user->registered(work);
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

bool ioloop_labels_wanted(void) {
    return ioloop_observing;
}
