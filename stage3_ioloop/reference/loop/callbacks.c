/* There are two queues. The loop's own thread adds to the local one, with no lock and no system
 * call. Other threads take a lock, add to the shared one, and wake the loop. */
#include "callbacks.h"

#include "grow.h"

void ioloop_callbacks_init(struct callbacks *callbacks, const struct waker *waker) {
    *callbacks = (struct callbacks){.lock = PTHREAD_MUTEX_INITIALIZER, .waker = waker};
}

static int append(struct task_list *list, struct task task) {
    if (list->count == list->capacity) {
        struct task *items = grow(list->items, &list->capacity, list->count + 1, sizeof task);
        if (!items)
            return -1;
        list->items = items;
    }
    list->items[list->count++] = task;
    return 0;
}

static int add_shared(struct callbacks *callbacks, struct task task) {
    pthread_mutex_lock(&callbacks->lock);
    int result = append(&callbacks->shared.queued, task);
    /* One wake is enough until the loop takes the shared tasks. It is sent under the lock, so that
     * the loop cannot run the task, finish and close the pipe first. */
    if (result == 0 && !callbacks->has_shared) {
        callbacks->has_shared = true;
        ioloop_waker_wake(callbacks->waker);
    }
    pthread_mutex_unlock(&callbacks->lock);
    return result;
}

int ioloop_callbacks_add(struct callbacks *callbacks, struct task task, bool in_loop) {
    /* Local tasks run first. To keep the order, none is added while a shared one is waiting. */
    if (in_loop && !callbacks->has_shared)
        return append(&callbacks->local.queued, task);
    return add_shared(callbacks, task);
}

bool ioloop_callbacks_waiting(const struct callbacks *callbacks) {
    return callbacks->local.queued.count > 0 || callbacks->has_shared;
}

/* The two lists trade places, so nothing is copied and their memory is used again. */
static void take_queued(struct task_queue *queue) {
    struct task_list empty = queue->running;
    queue->running = queue->queued;
    queue->queued = empty;
}

static void run(struct task_list *list) {
    for (size_t i = 0; i < list->count; i++)
        list->items[i].callback(list->items[i].arg);
    list->count = 0;
}

void ioloop_callbacks_run(struct callbacks *callbacks) {
    take_queued(&callbacks->local);
    if (callbacks->has_shared) {
        pthread_mutex_lock(&callbacks->lock);
        take_queued(&callbacks->shared);
        callbacks->has_shared = false;
        pthread_mutex_unlock(&callbacks->lock); /* before any runs, since it may add another */
    }
    run(&callbacks->local.running);
    run(&callbacks->shared.running);
}

void ioloop_callbacks_free(struct callbacks *callbacks) {
    free(callbacks->local.queued.items);
    free(callbacks->local.running.items);
    free(callbacks->shared.running.items);
    /* In a forked child, the lock is held for ever if a thread of the parent was adding a task. The
     * list may then point to memory that realloc has freed, so leave it alone. */
    if (pthread_mutex_trylock(&callbacks->lock) != 0)
        return;
    free(callbacks->shared.queued.items);
    pthread_mutex_unlock(&callbacks->lock);
    pthread_mutex_destroy(&callbacks->lock);
}
