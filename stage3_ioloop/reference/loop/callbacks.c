/* There are two queues. The loop's own thread adds to the local one, with no lock and no system
 * call. Other threads take a lock, add to the shared one, and wake the loop. */
#include "callbacks.h"

#include "grow.h"

void ioloop_callbacks_init(struct callbacks *callbacks, const struct waker *waker) {
    *callbacks = (struct callbacks){.lock = PTHREAD_MUTEX_INITIALIZER, .waker = waker};
}

static int append(struct callback_list *list, struct callback callback) {
    if (list->count == list->capacity) {
        struct callback *items =
            grow(list->items, &list->capacity, list->count + 1, sizeof callback);
        if (!items)
            return -1;
        list->items = items;
    }
    list->items[list->count++] = callback;
    return 0;
}

static int add_shared(struct callbacks *callbacks, struct callback callback) {
    pthread_mutex_lock(&callbacks->lock);
    int result = append(&callbacks->shared.queued, callback);
    /* One byte is enough until the loop empties the shared queue. Write it before the unlock, or
     * the loop could run the callback and close the pipe first. */
    if (result == 0 && !callbacks->has_shared) {
        callbacks->has_shared = true;
        ioloop_waker_wake(callbacks->waker);
    }
    pthread_mutex_unlock(&callbacks->lock);
    return result;
}

int ioloop_callbacks_add(struct callbacks *callbacks, struct callback callback, bool in_loop) {
    /* Local callbacks run first, so one that is added now must not overtake a shared one. */
    if (in_loop && !callbacks->has_shared)
        return append(&callbacks->local.queued, callback);
    return add_shared(callbacks, callback);
}

bool ioloop_callbacks_waiting(const struct callbacks *callbacks) {
    return callbacks->local.queued.count > 0 || callbacks->has_shared;
}

/* The two lists trade places, so nothing is copied and their memory is used again. */
static void swap_lists(struct callback_queue *queue) {
    struct callback_list empty = queue->running;
    queue->running = queue->queued;
    queue->queued = empty;
}

static void run(struct callback_list *list) {
    for (size_t i = 0; i < list->count; i++)
        list->items[i].function(list->items[i].arg);
    list->count = 0;
}

void ioloop_callbacks_run(struct callbacks *callbacks) {
    swap_lists(&callbacks->local);
    if (callbacks->has_shared) {
        pthread_mutex_lock(&callbacks->lock);
        swap_lists(&callbacks->shared);
        callbacks->has_shared = false;
        pthread_mutex_unlock(&callbacks->lock); /* unlock now: a callback may add another */
    }
    run(&callbacks->local.running);
    run(&callbacks->shared.running);
}

void ioloop_callbacks_free(struct callbacks *callbacks) {
    free(callbacks->local.queued.items);
    free(callbacks->local.running.items);
    free(callbacks->shared.running.items);
    /* In a forked child, the lock is held for ever if a thread of the parent was adding a callback.
     * The list may then point to memory that realloc has freed, so leave it alone. */
    if (pthread_mutex_trylock(&callbacks->lock) != 0)
        return;
    free(callbacks->shared.queued.items);
    pthread_mutex_unlock(&callbacks->lock);
    pthread_mutex_destroy(&callbacks->lock);
}
