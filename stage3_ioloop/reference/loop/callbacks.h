/* The loop's queue of callbacks: first in, first out. Any thread may add to it, and the rest is for
 * the loop's thread. */
#ifndef IOLOOP_CALLBACKS_H
#define IOLOOP_CALLBACKS_H

#include "task.h"
#include "waker.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

struct task_list {
    struct task *items;
    size_t count, capacity;
};

/* New tasks are added to one list while the other is being run. */
struct task_queue {
    struct task_list queued, running;
};

struct callbacks {
    struct task_queue local;  /* added by the loop's thread */
    struct task_queue shared; /* added by any thread */
    pthread_mutex_t lock;     /* for shared.queued */
    atomic_bool has_shared;   /* shared.queued is not empty; it may be read without the lock */
    const struct waker *waker;
};

void ioloop_callbacks_init(struct callbacks *callbacks, const struct waker *waker);
void ioloop_callbacks_free(struct callbacks *callbacks);

/* `in_loop` says that this thread is running the loop. Returns 0, or -1 with errno set. */
int ioloop_callbacks_add(struct callbacks *callbacks, struct task task, bool in_loop);

bool ioloop_callbacks_waiting(const struct callbacks *callbacks);

/* Runs those that are queued now. Any that they add wait for the next call. */
void ioloop_callbacks_run(struct callbacks *callbacks);

#endif
