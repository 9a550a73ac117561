/* The queue has two lanes. The loop's own thread is awake and races nobody, so it just appends.
 * Other threads take a lock, leave their task in the inbox, and wake the loop. */
#include "callbacks.h"

#include "grow.h"
#include "trace_task.h"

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

static int post(struct callbacks *callbacks, struct task task) {
    pthread_mutex_lock(&callbacks->lock);
    int result = append(&callbacks->inbox.queued, task);
    /* One wake serves for all the mail until the loop collects it. It is sent under the lock, so
     * that the loop cannot run the task, finish and close the pipe first. */
    if (result == 0 && !callbacks->has_mail) {
        callbacks->has_mail = true;
        ioloop_waker_wake(callbacks->waker);
    }
    pthread_mutex_unlock(&callbacks->lock);
    return result;
}

int ioloop_callbacks_add(struct callbacks *callbacks, struct task task, bool in_loop) {
    /* The own lane runs first. While there is mail, using it would be jumping the queue. */
    if (in_loop && !callbacks->has_mail)
        return append(&callbacks->own.queued, task);
    return post(callbacks, task);
}

bool ioloop_callbacks_waiting(const struct callbacks *callbacks) {
    return callbacks->own.queued.count > 0 || callbacks->has_mail;
}

/* The two lists trade places, so nothing is copied and their memory is used again. */
static void collect(struct lane *lane) {
    struct task_list empty = lane->running;
    lane->running = lane->queued;
    lane->queued = empty;
}

static void run(struct task_list *list) {
    for (size_t i = 0; i < list->count; i++)
        list->items[i].callback(list->items[i].arg);
    list->count = 0;
}

void ioloop_callbacks_run(struct callbacks *callbacks) {
    collect(&callbacks->own);
    if (callbacks->has_mail) {
        pthread_mutex_lock(&callbacks->lock);
        collect(&callbacks->inbox);
        callbacks->has_mail = false;
        pthread_mutex_unlock(&callbacks->lock); /* before any runs, since it may add another */
    }
    run(&callbacks->own.running);
    run(&callbacks->inbox.running);
}

static void free_lane(struct lane *lane) {
    for (size_t i = 0; i < lane->queued.count; i++)
        ioloop_trace_forget_task(lane->queued.items[i]);
    free(lane->queued.items);
    free(lane->running.items);
}

void ioloop_callbacks_free(struct callbacks *callbacks) {
    free_lane(&callbacks->own);
    free_lane(&callbacks->inbox);
    pthread_mutex_destroy(&callbacks->lock);
}
