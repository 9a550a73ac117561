/* A loop as a learner might write it, and just good enough for recorded.c. It is unlike ours on
 * purpose: it gives the selector a function of its own, wakes for every callback, and builds one
 * public call on another. */
#define IOLOOP_IMPLEMENTATION
#include "ioloop.h"

#include "clock.h"
#include "selector.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST = 64 };

struct ioloop {
    struct selector *selector;
    int pipe[2];
    atomic_bool stopping, running;
    struct job {
        ioloop_callback *callback;
        void *arg;
        int64_t deadline;
    } queue[MOST], timeouts[MOST];
    size_t queued, taken;
    ioloop_handler *handlers[MOST];
    void *args[MOST];
};

static struct ioloop the_loop;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void empty_pipe(int fd, unsigned events, void *arg) {
    (void)events, (void)arg;
    while (read(fd, &(char){0}, 1) > 0)
        continue;
}

static int wake(struct ioloop *loop) {
    return write(loop->pipe[1], "", 1) < 0 ? -1 : 0;
}

struct ioloop *ioloop_instance(void) {
    struct ioloop *loop = &the_loop;
    if (!loop->selector &&
        (!(loop->selector = selector_new()) || pipe(loop->pipe) < 0 ||
         ioloop_prepare_fd(loop->pipe[0]) < 0 || ioloop_prepare_fd(loop->pipe[1]) < 0 ||
         ioloop_add_handler(loop, loop->pipe[0], IOLOOP_READ, empty_pipe, NULL) < 0))
        return NULL;
    return loop;
}

const char *ioloop_explain(int error) {
    return selector_explain(error);
}

static void run_callbacks(struct ioloop *loop) {
    pthread_mutex_lock(&lock);
    size_t end = loop->queued;
    pthread_mutex_unlock(&lock);
    for (; loop->taken < end; loop->taken++)
        loop->queue[loop->taken % MOST].callback(loop->queue[loop->taken % MOST].arg);
}

/* Returns the time to wait. */
static int64_t run_a_timeout(struct ioloop *loop) {
    struct job *first = NULL;
    for (struct job *job = loop->timeouts; job < loop->timeouts + MOST; job++)
        first = job->callback && (!first || job->deadline < first->deadline) ? job : first;
    int64_t now = ioloop_clock();
    if (!first || first->deadline > now)
        return first ? first->deadline - now : SELECTOR_FOREVER;
    struct job due = *first;
    first->callback = NULL;
    due.callback(due.arg);
    return 0;
}

int ioloop_start(struct ioloop *loop) {
    for (loop->running = true; !loop->stopping; selector_dispatch(loop->selector)) {
        run_callbacks(loop);
        if (selector_select(loop->selector, run_a_timeout(loop)) < 0)
            return -1;
    }
    loop->running = loop->stopping = false;
    return 0;
}

void ioloop_stop(struct ioloop *loop) {
    loop->stopping = true;
    wake(loop);
}

bool ioloop_running(struct ioloop *loop) {
    return loop->running;
}

bool ioloop_stopping(struct ioloop *loop) {
    return loop->stopping;
}

void ioloop_close(struct ioloop *loop) {
    selector_free(loop->selector);
    loop->selector = NULL;
    close(loop->pipe[0]);
    close(loop->pipe[1]);
}

int64_t ioloop_time(struct ioloop *loop) {
    (void)loop;
    return ioloop_clock();
}

int ioloop_add_callback(struct ioloop *loop, ioloop_callback *callback, void *arg) {
    pthread_mutex_lock(&lock);
    loop->queue[loop->queued++ % MOST] = (struct job){callback, arg, 0};
    pthread_mutex_unlock(&lock);
    return wake(loop);
}

ioloop_timeout ioloop_add_timeout(struct ioloop *loop, int64_t deadline, ioloop_callback *callback,
                                  void *arg) {
    static size_t count;
    loop->timeouts[++count % MOST] = (struct job){callback, arg, deadline};
    return count;
}

ioloop_timeout ioloop_call_later(struct ioloop *loop, int64_t delay, ioloop_callback *callback,
                                 void *arg) {
    return ioloop_add_timeout(loop, ioloop_clock() + delay, callback, arg);
}

int ioloop_move_timeout(struct ioloop *loop, ioloop_timeout timeout, int64_t deadline) {
    loop->timeouts[timeout % MOST].deadline = deadline;
    return 0;
}

void ioloop_remove_timeout(struct ioloop *loop, ioloop_timeout timeout) {
    loop->timeouts[timeout % MOST].callback = NULL;
}

int ioloop_prepare_fd(int fd) {
    return selector_prepare_fd(fd);
}

static void pass_on(int fd, unsigned events, void *arg) {
    struct ioloop *loop = arg;
    loop->handlers[fd](fd, events, loop->args[fd]);
}

int ioloop_add_handler(struct ioloop *loop, int fd, unsigned events, ioloop_handler *handler,
                       void *arg) {
    if (selector_register(loop->selector, fd, events, pass_on, loop) < 0)
        return -1;
    return ioloop_set_handler(loop, fd, handler, arg);
}

int ioloop_update_handler(struct ioloop *loop, int fd, unsigned events) {
    selector_unregister(loop->selector, fd);
    return selector_register(loop->selector, fd, events, pass_on, loop);
}

int ioloop_set_handler(struct ioloop *loop, int fd, ioloop_handler *handler, void *arg) {
    loop->handlers[fd] = handler;
    loop->args[fd] = arg;
    return 0;
}

int ioloop_remove_handler(struct ioloop *loop, int fd) {
    return selector_unregister(loop->selector, fd);
}
