/* The periodic's public calls as a program makes them. A periodic runs as timeouts, which the
 * loop's observer sees. This file has them shown under the name of the program's function. */
#define PERIODIC_IMPLEMENTATION /* here, the plain names mean the real calls */
#include "periodic.h"

#include "observer.h"
#include "recording.h"

#include <stdlib.h>

static struct work_list periodics = {.kind = "periodic"};

/* Records an event about a periodic, and returns its work, or NULL if it is not observed. */
static struct work *record(const char *event, const struct periodic *periodic) {
    if (!periodic || !ioloop_observing)
        return NULL;
    ioloop_observer_lock();
    struct work *work = ioloop_work_find(&periodics, NULL, (uintptr_t)periodic);
    if (work) {
        ioloop_work_record(event, work);
        ioloop_record_end();
    }
    ioloop_observer_unlock();
    return work;
}

/* A timeout that the program's function adds is its own, and no part of the periodic. */
static void stand_in(void *arg) {
    const struct work *work = arg, *outer = ioloop_this_thread.whole;
    record("beat", work->owner);
    ioloop_this_thread.whole = NULL;
    ((ioloop_callback *)work->function)(work->arg);
    ioloop_this_thread.whole = outer;
}

struct periodic *periodic_new_named(struct ioloop *loop, int64_t interval,
                                    ioloop_callback *callback, void *arg, const char *name) {
    struct work *work =
        ioloop_observing ? ioloop_work_new(&periodics, (void (*)(void))callback, arg, name) : NULL;
    if (!work)
        return periodic_new(loop, interval, callback, arg);
    struct periodic *periodic = periodic_new(loop, interval, stand_in, work);
    ioloop_observer_lock();
    if (periodic) {
        ioloop_work_add(work, periodic, (uintptr_t)periodic);
        ioloop_work_record("add", work);
        ioloop_record_time("interval", interval);
        ioloop_record_end();
    } else {
        free(work);
    }
    ioloop_observer_unlock();
    return periodic;
}

int periodic_start_observed(struct periodic *periodic) {
    const struct work *outer = ioloop_this_thread.whole;
    ioloop_this_thread.whole = record("start periodic", periodic);
    int result = periodic_start(periodic);
    ioloop_this_thread.whole = outer;
    return result;
}

void periodic_stop_observed(struct periodic *periodic) {
    record("stop periodic", periodic);
    periodic_stop(periodic);
}

void periodic_free_observed(struct periodic *periodic) {
    const struct work *work = record("remove", periodic);
    periodic_free(periodic);
    if (work) {
        ioloop_observer_lock();
        ioloop_work_remove_all(&periodics, work->owner);
        ioloop_observer_unlock();
    }
}
