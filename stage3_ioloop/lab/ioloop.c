/* Lab 3: the loop. README.md has the steps. Add any fields, types and functions that you need. */
#define IOLOOP_IMPLEMENTATION /* tells ioloop.h that its functions are defined here */
#include "ioloop.h"

#include "clock.h"
#include "selector.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

struct ioloop {
    struct selector *selector;
    atomic_bool running;  /* it is inside ioloop_start */
    atomic_bool stopping; /* it has a stop that it has not yet obeyed */
};

/* ---- Callbacks: steps 1, 5 and 6 ---- */

int ioloop_add_callback(struct ioloop *loop, ioloop_callback *callback, void *arg) {
    errno = ENOSYS; /* "not implemented" */
    return -1;
}

/* ---- Handlers: step 2 ---- */

int ioloop_add_handler(struct ioloop *loop, int fd, unsigned events, ioloop_handler *handler,
                       void *arg) {
    errno = ENOSYS;
    return -1;
}

int ioloop_update_handler(struct ioloop *loop, int fd, unsigned events) {
    errno = ENOSYS;
    return -1;
}

int ioloop_set_handler(struct ioloop *loop, int fd, ioloop_handler *handler, void *arg) {
    errno = ENOSYS;
    return -1;
}

int ioloop_remove_handler(struct ioloop *loop, int fd) {
    errno = ENOSYS;
    return -1;
}

/* ---- Timeouts: step 3 ---- */

ioloop_timeout ioloop_add_timeout(struct ioloop *loop, int64_t deadline, ioloop_callback *callback,
                                  void *arg) {
    errno = ENOSYS;
    return 0;
}

ioloop_timeout ioloop_call_later(struct ioloop *loop, int64_t delay, ioloop_callback *callback,
                                 void *arg) {
    errno = ENOSYS;
    return 0;
}

/* ---- Removing and moving timeouts: step 4 ---- */

void ioloop_remove_timeout(struct ioloop *loop, ioloop_timeout timeout) {
}

int ioloop_move_timeout(struct ioloop *loop, ioloop_timeout timeout, int64_t deadline) {
    errno = ENOSYS;
    return -1;
}

/* ---- Running: steps 1, 2, 3 and 7 ---- */

/* ioloop_start calls this, and returns its result. */
static int run_until_stopped(struct ioloop *loop) {
    return 0;
}

void ioloop_stop(struct ioloop *loop) {
}

/* ---- Making and freeing: keep these two up to date as your struct grows ---- */

/* ioloop_close calls this. So does open_loop, for a loop that it could not finish. */
static void free_loop(struct ioloop *loop) {
    selector_free(loop->selector);
    free(loop);
}

/* ioloop_instance calls this. Returns NULL with errno set if it fails. */
static struct ioloop *open_loop(void) {
    struct ioloop *loop = calloc(1, sizeof *loop); /* every field starts as 0, false or NULL */
    if (!loop)
        return NULL;
    loop->selector = selector_new();
    if (!loop->selector) {
        int error = errno;
        free_loop(loop);
        errno = error;
        return NULL;
    }
    return loop;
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
