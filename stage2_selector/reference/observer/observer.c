/* Switches the observer on, and follows each thread's turns and runs. */
#include "observer.h"

#include "clock.h"
#include "recording.h"
#include "trace.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

atomic_bool ioloop_observing;
const struct selector_user *ioloop_selector_user;
_Thread_local struct observed_thread ioloop_this_thread;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int errno_before_lock;

void ioloop_observer_lock(void) {
    int saved = errno;
    pthread_mutex_lock(&lock);
    errno_before_lock = saved;
}

void ioloop_observer_unlock(void) {
    int saved = errno_before_lock;
    pthread_mutex_unlock(&lock);
    errno = saved;
}

static void unlock_in_child(void) {
    ioloop_recording_close();
    ioloop_observer_unlock();
}

/* It runs after main and the atexit functions, so that the program leaves no descriptor open. It
 * must not wait for the lock, since a signal handler that interrupted the holder may call exit. */
__attribute__((destructor)) static void close_recording(void) {
    if (ioloop_observing && pthread_mutex_trylock(&lock) == 0) {
        ioloop_recording_close();
        pthread_mutex_unlock(&lock);
    }
}

/* A fork waits for the lock, so that the child never gets a list that is half changed. */
static void prepare_for_forks(void) {
    pthread_atfork(ioloop_observer_lock, ioloop_observer_unlock, unlock_in_child);
}

void ioloop_observer_configure(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    bool tracing = ioloop_trace_configure();
    if (!tracing && !ioloop_recording_is_wanted())
        return;
    pthread_once(&once, prepare_for_forks);
    ioloop_observer_lock();
    if (ioloop_recording_open() || tracing)
        ioloop_observing = true; /* and it stays on, since there may be stand-ins from now on */
    ioloop_observer_unlock();
}

int ioloop_thread_number(void) {
    static atomic_int count;
    if (ioloop_this_thread.number == 0)
        ioloop_this_thread.number = ++count;
    return ioloop_this_thread.number;
}

void ioloop_observer_restart(void) {
    struct observed_thread *thread = &ioloop_this_thread;
    if (thread->current.id) /* a run that makes a selector of its own is still part of its turn */
        return;
    thread->has_selector = true;
    thread->has_waited = false;
    thread->turns_ended = thread->runs = 0;
    thread->phase = NULL;
    thread->since = ioloop_clock();
    ioloop_trace_restart();
}

void ioloop_observer_end_turn(void) {
    struct observed_thread *thread = &ioloop_this_thread;
    if (!thread->has_waited || thread->current.id)
        return;
    ioloop_observer_lock();
    ioloop_record_begin('i', "turn ends", "turn");
    ioloop_record_end();
    ioloop_observer_unlock();
    thread->has_waited = false;
    thread->turns_ended++;
    thread->phase = NULL;
}

static void record_run(const struct work *work, unsigned events) {
    ioloop_record_begin('B', work->name, "run");
    ioloop_record_number("run", ioloop_this_thread.current.id);
    ioloop_record_number("work", work->id);
    ioloop_record_text("kind", work->list->kind);
    ioloop_record_text("label", work->label);
    if (events) {
        ioloop_record_number("fd", (int64_t)work->key);
        ioloop_record_number("events", events);
    }
    ioloop_record_end_with_flow(events ? 't' : 'f', work->id);
}

void ioloop_observer_run(struct work *work, unsigned events,
                         void (*call)(const struct work *work, unsigned events)) {
    struct observed_thread *thread = &ioloop_this_thread;
    struct run outer = thread->current;
    if (events)
        thread->has_waited = true; /* even if the wait was not made in a selector */
    else
        ioloop_observer_end_turn();
    ioloop_trace_check_stall();

    ioloop_observer_lock();
    struct work copy = *work;
    thread->phase = copy.list->phase;
    thread->current = (struct run){.id = ioloop_recording_new_id(), .number = ++thread->runs};
    memcpy(thread->current.name, copy.name, sizeof copy.name);
    record_run(&copy, events);
    if (!events)
        ioloop_work_remove(work);
    ioloop_observer_unlock();

    int64_t began = thread->since = ioloop_clock();
    call(&copy, events);
    int64_t took = ioloop_clock() - began;

    ioloop_observer_lock();
    ioloop_record_begin('E', copy.name, "ran");
    ioloop_record_number("run", thread->current.id);
    ioloop_record_end();
    ioloop_observer_unlock();
    ioloop_trace_ran(&copy, events, took);
    thread->current = outer;
    *thread->next_label = *thread->fd_label = '\0';
}
