/* Another design: arrays, a heap, and a socket pair that holds one byte at most. */
#define IOLOOP_IMPLEMENTATION /* tells ioloop.h that its functions are defined here */
#include "ioloop.h"

#include "clock.h"
#include "grow.h"
#include "selector.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

struct entry {
    ioloop_callback *function;
    void *arg;
    int64_t deadline;
    uint64_t order, handle;
};

struct entries {
    struct entry *items;
    size_t count, capacity;
};

struct ioloop {
    struct selector *selector;
    atomic_bool running, stopping, is_woken;
    atomic_int callers; /* threads that are inside a call that any thread may make */
    struct entries queue, heap;
    uint64_t last_order;
    int64_t floor; /* no new deadline is earlier than this */
    int sockets[2];
};

static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;

static bool append(struct entries *list, struct entry entry) {
    struct entry *items = grow(list->items, &list->capacity, list->count + 1, sizeof entry);
    if (items) {
        items[list->count++] = entry;
        list->items = items;
    }
    return items != NULL;
}

static void wake_and_leave(struct ioloop *loop) {
    int saved = errno;
    if (!atomic_exchange(&loop->is_woken, true))
        send(loop->sockets[1], "", 1, 0);
    errno = saved;
    loop->callers--;
}

static void on_woken(int fd, unsigned events, void *arg) {
    (void)events;
    struct ioloop *loop = arg;
    char byte;
    recv(fd, &byte, 1, 0);
    loop->is_woken = false;
}

int ioloop_add_callback(struct ioloop *loop, ioloop_callback *callback, void *arg) {
    loop->callers++;
    pthread_mutex_lock(&queue_lock);
    bool added = append(&loop->queue, (struct entry){.function = callback, .arg = arg});
    pthread_mutex_unlock(&queue_lock);
    wake_and_leave(loop);
    return added ? 0 : -1;
}

void ioloop_stop(struct ioloop *loop) {
    loop->callers++;
    loop->stopping = true;
    wake_and_leave(loop);
}

int ioloop_add_handler(struct ioloop *loop, int fd, unsigned events, ioloop_handler *handler,
                       void *arg) {
    return selector_register(loop->selector, fd, events, handler, arg);
}

int ioloop_update_handler(struct ioloop *loop, int fd, unsigned events) {
    return selector_modify(loop->selector, fd, events);
}

int ioloop_set_handler(struct ioloop *loop, int fd, ioloop_handler *handler, void *arg) {
    return selector_set_handler(loop->selector, fd, handler, arg);
}

int ioloop_remove_handler(struct ioloop *loop, int fd) {
    return selector_unregister(loop->selector, fd);
}

static bool is_before(struct entry a, struct entry b) {
    return a.deadline != b.deadline ? a.deadline < b.deadline : a.order < b.order;
}

/* Puts `entry` in the gap at `i`, or as far above or below it as it belongs. */
static void place(struct entries *heap, size_t i, struct entry entry) {
    struct entry *items = heap->items;
    for (; i > 0 && is_before(entry, items[(i - 1) / 2]); i = (i - 1) / 2)
        items[i] = items[(i - 1) / 2];
    for (size_t child; (child = 2 * i + 1) < heap->count; i = child) {
        child += child + 1 < heap->count && is_before(items[child + 1], items[child]);
        if (!is_before(items[child], entry))
            break;
        items[i] = items[child];
    }
    items[i] = entry;
}

int ioloop_move_timeout(struct ioloop *loop, ioloop_timeout timeout, int64_t deadline) {
    for (size_t i = loop->heap.count; i-- > 0;) {
        struct entry entry = loop->heap.items[i];
        if (entry.handle == timeout) {
            entry.deadline = deadline > loop->floor ? deadline : loop->floor;
            entry.order = ++loop->last_order;
            place(&loop->heap, i, entry);
            return 0;
        }
    }
    errno = ENOENT;
    return -1;
}

ioloop_timeout ioloop_add_timeout(struct ioloop *loop, int64_t deadline, ioloop_callback *callback,
                                  void *arg) {
    ioloop_timeout handle = ++loop->last_order;
    if (!append(&loop->heap, (struct entry){.function = callback, .arg = arg, .handle = handle}))
        return 0;
    ioloop_move_timeout(loop, handle, deadline);
    return handle;
}

ioloop_timeout ioloop_call_later(struct ioloop *loop, int64_t delay, ioloop_callback *callback,
                                 void *arg) {
    return ioloop_add_timeout(loop, clock_after(ioloop_clock(), delay), callback, arg);
}

void ioloop_remove_timeout(struct ioloop *loop, ioloop_timeout timeout) {
    for (size_t i = 0; i < loop->heap.count; i++) {
        if (loop->heap.items[i].handle == timeout) {
            place(&loop->heap, i, loop->heap.items[--loop->heap.count]);
            return;
        }
    }
}

static void run_tasks(struct ioloop *loop) {
    pthread_mutex_lock(&queue_lock);
    struct entries taken = loop->queue;
    loop->queue = (struct entries){0};
    pthread_mutex_unlock(&queue_lock);
    for (size_t i = 0; i < taken.count; i++)
        taken.items[i].function(taken.items[i].arg);
    free(taken.items);

    loop->floor = ioloop_clock();
    for (uint64_t last = loop->last_order; loop->heap.count > 0;) {
        struct entry top = loop->heap.items[0];
        if (top.deadline > loop->floor || top.order > last)
            break;
        ioloop_remove_timeout(loop, top.handle);
        top.function(top.arg);
    }
    loop->floor = INT64_MIN;
}

/* A queued callback or a stop has left a byte in the socket, so neither is looked for here. */
static int run_until_stopped(struct ioloop *loop) {
    while (!atomic_exchange(&loop->stopping, false)) {
        run_tasks(loop);
        int64_t now = ioloop_clock(), next = loop->heap.count ? loop->heap.items->deadline : NEVER;
        if (selector_select(loop->selector, next > now ? next - now : 0) < 0)
            return -1;
        selector_dispatch(loop->selector);
    }
    return 0;
}

static void free_loop(struct ioloop *loop) {
    while (loop->callers > 0)
        sched_yield();
    selector_free(loop->selector);
    for (int i = 0; i < 2 && loop->sockets[i] >= 0; i++)
        close(loop->sockets[i]);
    free(loop->queue.items);
    free(loop->heap.items);
    free(loop);
}

static struct ioloop *open_loop(void) {
    struct ioloop *loop = malloc(sizeof *loop);
    if (!loop)
        return NULL;
    *loop = (struct ioloop){.selector = selector_new(), .floor = INT64_MIN, .sockets = {-1, -1}};
    int ends[2];
    if (loop->selector && socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0) {
        loop->sockets[0] = ends[0];
        loop->sockets[1] = ends[1];
        if (ioloop_prepare_fd(ends[0]) == 0 && ioloop_prepare_fd(ends[1]) == 0 &&
            selector_register(loop->selector, ends[0], SELECTOR_READ, on_woken, loop) == 0)
            return loop;
    }
    int error = errno;
    free_loop(loop);
    errno = error;
    return NULL;
}

/* ---- Given: there is nothing to change below this line ---- */

static struct ioloop *_Atomic instance;

struct ioloop *ioloop_instance(void) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (!instance) {
        pthread_mutex_lock(&lock);
        if (!instance) /* another thread may have got the lock first, and made it */
            instance = open_loop();
        pthread_mutex_unlock(&lock);
    }
    return instance;
}

void ioloop_close(struct ioloop *loop) {
    if (!loop || loop->running)
        return;
    instance = NULL;
    free_loop(loop);
}

int ioloop_start(struct ioloop *loop) {
    if (atomic_exchange(&loop->running, true)) {
        errno = EBUSY;
        return -1;
    }
    int result = run_until_stopped(loop);
    loop->running = false;
    return result;
}

bool ioloop_running(struct ioloop *loop) {
    return loop->running;
}

bool ioloop_stopping(struct ioloop *loop) {
    return loop->stopping;
}

int64_t ioloop_time(struct ioloop *loop) {
    (void)loop;
    return ioloop_clock();
}

const char *ioloop_explain(int error) {
    return selector_explain(error);
}

int ioloop_prepare_fd(int fd) {
    return selector_prepare_fd(fd);
}
