/* The loop: a queue of callbacks, a heap of timeouts and stage 2's selector, served in turn. Read
 * `turn` first. Everything else here exists to give it work. */
#define IOLOOP_IMPLEMENTATION
#include "ioloop.h"

#include "callbacks.h"
#include "clock.h"
#include "selector.h"
#include "timeouts.h"
#include "waker.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

struct ioloop {
    struct callbacks callbacks;
    struct timeouts timeouts;
    struct selector *selector;
    struct waker waker;
    atomic_bool running, stopping;
    atomic_int stops_in_progress; /* calls of ioloop_stop that have not returned */
    pid_t process;                /* the process that made the loop */
};

static struct ioloop *_Atomic instance;
static _Thread_local struct ioloop *running_on_this_thread;

/* ---- Running ---- */

/* No wait if there is work, else until the next deadline, else for ever. "For ever" is safe because
 * anything that could bring work in the meantime also makes a descriptor ready. */
static int64_t time_to_wait(struct ioloop *loop) {
    if (ioloop_callbacks_waiting(&loop->callbacks))
        return 0;
    int64_t deadline = ioloop_timeouts_next_deadline(&loop->timeouts);
    if (deadline == NEVER)
        return SELECTOR_FOREVER;
    int64_t now = ioloop_clock();
    return deadline > now ? deadline - now : 0;
}

/* Each step does only the work that was there when it began, so no step starves the others. */
static int turn(struct ioloop *loop) {
    ioloop_callbacks_run(&loop->callbacks);
    ioloop_timeouts_run(&loop->timeouts);
    if (loop->stopping)
        return 0;

    if (selector_select(loop->selector, time_to_wait(loop)) < 0)
        return -1;
    selector_dispatch(loop->selector);
    return 0;
}

int ioloop_start(struct ioloop *loop) {
    if (atomic_exchange(&loop->running, true)) {
        errno = EBUSY;
        return -1;
    }
    running_on_this_thread = loop;
    int result = 0;
    while (result == 0 && !loop->stopping)
        result = turn(loop);
    if (result == 0)
        loop->stopping = false; /* cleared on the way out, so that a stop before the start counts */
    running_on_this_thread = NULL;
    loop->running = false;
    return result;
}

/* The flag alone is not enough. A signal can come just after the loop has tested the flag, and just
 * before it starts to wait. The byte stays in the pipe, so that wait ends at once. */
void ioloop_stop(struct ioloop *loop) {
    loop->stops_in_progress++;
    loop->stopping = true;
    ioloop_waker_wake(&loop->waker);
    loop->stops_in_progress--;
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

/* ---- The one instance ---- */

static struct ioloop *open_loop(void) {
    struct ioloop *loop = calloc(1, sizeof *loop);
    if (!loop)
        return NULL;
    loop->selector = selector_new();
    if (!loop->selector || ioloop_waker_open(&loop->waker, loop->selector) < 0) {
        int error = errno;
        selector_free(loop->selector);
        free(loop);
        errno = error;
        return NULL;
    }
    ioloop_callbacks_init(&loop->callbacks, &loop->waker);
    loop->process = getpid();
    return loop;
}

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

const char *ioloop_explain(int error) {
    return selector_explain(error);
}

void ioloop_close(struct ioloop *loop) {
    if (!loop)
        return;
    if (loop->process == getpid()) { /* a forked child has no other thread, and no running loop */
        if (loop->running)
            return;
        /* The thread that stopped the loop may not have written its byte yet. ioloop_stop cannot
         * take a lock, because a signal handler may call it, so we wait until its counter is 0. */
        while (loop->stops_in_progress > 0)
            sched_yield();
    }
    instance = NULL;
    running_on_this_thread = NULL;
    ioloop_callbacks_free(&loop->callbacks);
    ioloop_timeouts_free(&loop->timeouts);
    selector_free(loop->selector);
    ioloop_waker_close(&loop->waker);
    free(loop);
}

/* ---- Callbacks and timeouts ---- */

int ioloop_add_callback(struct ioloop *loop, ioloop_callback *callback, void *arg) {
    if (!callback) {
        errno = EINVAL;
        return -1;
    }
    bool in_loop = running_on_this_thread == loop;
    return ioloop_callbacks_add(&loop->callbacks, (struct callback){callback, arg}, in_loop);
}

ioloop_timeout ioloop_add_timeout(struct ioloop *loop, int64_t deadline, ioloop_callback *callback,
                                  void *arg) {
    if (!callback) {
        errno = EINVAL;
        return 0;
    }
    return ioloop_timeouts_add(&loop->timeouts, deadline, (struct callback){callback, arg});
}

/* Reads the clock again. With the time at which the turn began, the timeout could run early. */
ioloop_timeout ioloop_call_later(struct ioloop *loop, int64_t delay, ioloop_callback *callback,
                                 void *arg) {
    return ioloop_add_timeout(loop, clock_after(ioloop_clock(), delay), callback, arg);
}

int ioloop_move_timeout(struct ioloop *loop, ioloop_timeout timeout, int64_t deadline) {
    return ioloop_timeouts_move(&loop->timeouts, timeout, deadline);
}

void ioloop_remove_timeout(struct ioloop *loop, ioloop_timeout timeout) {
    ioloop_timeouts_remove(&loop->timeouts, timeout);
}

/* ---- Handlers: the selector does it all ---- */

int ioloop_prepare_fd(int fd) {
    return selector_prepare_fd(fd);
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
