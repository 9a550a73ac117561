/* The loop's queue of callbacks: first in, first out. Any thread may add to it, and the rest is for
 * the loop's thread. */
#ifndef IOLOOP_CALLBACKS_H
#define IOLOOP_CALLBACKS_H

#include "ioloop.h"
#include "waker.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* A function and its argument. A timeout holds one too. */
struct callback {
    ioloop_callback *function;
    void *arg;
};

struct callback_list {
    struct callback *items;
    size_t count, capacity;
};

/* New callbacks are added to one list while the other is being run. */
struct callback_queue {
    struct callback_list queued, running;
};

struct callbacks {
    struct callback_queue local;  /* added by the loop's thread */
    struct callback_queue shared; /* added by any thread */
    pthread_mutex_t lock;         /* for shared.queued */
    atomic_bool has_shared;       /* shared.queued is not empty; it may be read without the lock */
    const struct waker *waker;
};

void ioloop_callbacks_init(struct callbacks *callbacks, const struct waker *waker);
void ioloop_callbacks_free(struct callbacks *callbacks);

/* `in_loop` says that this thread is running the loop. Returns 0, or -1 with errno set. */
int ioloop_callbacks_add(struct callbacks *callbacks, struct callback callback, bool in_loop);

bool ioloop_callbacks_waiting(const struct callbacks *callbacks);

/* Runs the callbacks that are queued now. Any that they add wait for the next call. */
void ioloop_callbacks_run(struct callbacks *callbacks);

#endif
