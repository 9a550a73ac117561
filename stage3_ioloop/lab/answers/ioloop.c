/* A solution to lab 3. It keeps its work in linked lists, and wakes itself through a pipe. */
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

/* A callback or a timeout. */
struct task {
    ioloop_callback *callback;
    void *arg;
    struct task *next;
    // from step 3
    int64_t deadline;
    ioloop_timeout handle;
    // end
};

struct ioloop {
    struct selector *selector;
    atomic_bool running;       /* it is inside ioloop_start */
    atomic_bool stopping;      /* it has a stop that it has not yet obeyed */
    struct task *first, *last; /* the queue of callbacks */
    // from step 3
    struct task *timeouts; /* sorted by deadline */
    struct task *due;      /* the timeouts that this turn has still to run */
    ioloop_timeout last_handle;
    // end
    // from step 5
    pthread_mutex_t lock; /* guards the queue */
    // end
    // from step 6
    int waker[2];
    // end
    // from step 7
    atomic_int stops_in_progress;
    // end
};

static struct task *new_task(ioloop_callback *callback, void *arg) {
    struct task *task = malloc(sizeof *task);
    if (task)
        *task = (struct task){.callback = callback, .arg = arg};
    return task;
}

/* Runs and frees every task in a list. Each leaves the list before it runs. */
static void run_all(struct task **list) {
    while (*list) {
        struct task *task = *list;
        *list = task->next;
        task->callback(task->arg);
        free(task);
    }
}

static void free_all(struct task *list) {
    for (struct task *next; list; list = next) {
        next = list->next;
        free(list);
    }
}

// from step 6
/* ---- The waker ---- */

/* If the pipe is full the write fails, and that is fine: a full pipe is readable too. */
static void wake(struct ioloop *loop) {
    while (write(loop->waker[1], "x", 1) < 0 && errno == EINTR)
        continue;
}

static void drain_waker(int fd, unsigned events, void *arg) {
    (void)events;
    (void)arg;
    char bytes[4096];
    while (read(fd, bytes, sizeof bytes) > 0)
        continue;
}

static int open_waker(struct ioloop *loop) {
    if (pipe(loop->waker) < 0 || ioloop_prepare_fd(loop->waker[0]) < 0 ||
        ioloop_prepare_fd(loop->waker[1]) < 0)
        return -1;
    return selector_register(loop->selector, loop->waker[0], SELECTOR_READ, drain_waker, NULL);
}

// end
/* ---- Callbacks ---- */

int ioloop_add_callback(struct ioloop *loop, ioloop_callback *callback, void *arg) {
    struct task *task = new_task(callback, arg);
    if (!task)
        return -1;
    // from step 5
    pthread_mutex_lock(&loop->lock);
    // end
    if (loop->first)
        loop->last->next = task;
    else
        loop->first = task;
    loop->last = task;
    // from step 6
    wake(loop); /* under the lock, so that the task cannot run, and end the loop, before this */
                // end
                // from step 5
    pthread_mutex_unlock(&loop->lock);
    // end
    return 0;
}

/* It takes the whole queue first, so a callback that is added meanwhile waits for the next turn. */
static void run_callbacks(struct ioloop *loop) {
    // from step 5
    pthread_mutex_lock(&loop->lock);
    // end
    struct task *taken = loop->first;
    loop->first = NULL;
    // from step 5
    pthread_mutex_unlock(&loop->lock);
    // end
    run_all(&taken);
}

/* ---- Handlers ---- */

int ioloop_add_handler(struct ioloop *loop, int fd, unsigned events, ioloop_handler *handler,
                       void *arg) {
    // from step 2
    return selector_register(loop->selector, fd, events, handler, arg);
    // before that
    // return -1;
    // end
}

int ioloop_update_handler(struct ioloop *loop, int fd, unsigned events) {
    // from step 2
    return selector_modify(loop->selector, fd, events);
    // before that
    // return -1;
    // end
}

int ioloop_set_handler(struct ioloop *loop, int fd, ioloop_handler *handler, void *arg) {
    // from step 2
    return selector_set_handler(loop->selector, fd, handler, arg);
    // before that
    // return -1;
    // end
}

int ioloop_remove_handler(struct ioloop *loop, int fd) {
    // from step 2
    return selector_unregister(loop->selector, fd);
    // before that
    // return -1;
    // end
}

/* ---- Timeouts ---- */

// from step 3
/* The link that leads to the first timeout that is later than `time`. */
static struct task **link_after(struct ioloop *loop, int64_t time) {
    struct task **link = &loop->timeouts;
    while (*link && (*link)->deadline <= time)
        link = &(*link)->next;
    return link;
}

static void insert_timeout(struct ioloop *loop, struct task *task, int64_t deadline) {
    struct task **link = link_after(loop, deadline);
    task->deadline = deadline;
    task->next = *link;
    *link = task;
}

/* It cuts the due ones off the list first, so one that is set meanwhile waits for the next turn. */
static void run_timeouts(struct ioloop *loop) {
    struct task **cut = link_after(loop, ioloop_clock());
    struct task *later = *cut;
    *cut = NULL;
    loop->due = loop->timeouts;
    loop->timeouts = later;
    run_all(&loop->due);
}

// end
ioloop_timeout ioloop_add_timeout(struct ioloop *loop, int64_t deadline, ioloop_callback *callback,
                                  void *arg) {
    // from step 3
    struct task *task = new_task(callback, arg);
    if (!task)
        return 0;
    task->handle = ++loop->last_handle;
    insert_timeout(loop, task, deadline);
    return task->handle;
    // before that
    // return 0;
    // end
}

ioloop_timeout ioloop_call_later(struct ioloop *loop, int64_t delay, ioloop_callback *callback,
                                 void *arg) {
    // from step 3
    return ioloop_add_timeout(loop, clock_after(ioloop_clock(), delay), callback, arg);
    // before that
    // return 0;
    // end
}

/* ---- Removing and moving timeouts ---- */

// from step 4
static struct task *take_from(struct task **link, ioloop_timeout handle) {
    while (*link && (*link)->handle != handle)
        link = &(*link)->next;
    struct task *task = *link;
    if (task)
        *link = task->next;
    return task;
}

/* Takes a timeout out of whichever list it is in. Returns NULL if it is in neither. */
static struct task *take_timeout(struct ioloop *loop, ioloop_timeout handle) {
    struct task *task = take_from(&loop->due, handle);
    return task ? task : take_from(&loop->timeouts, handle);
}

// end
void ioloop_remove_timeout(struct ioloop *loop, ioloop_timeout timeout) {
    // from step 4
    free(take_timeout(loop, timeout));
    // end
}

int ioloop_move_timeout(struct ioloop *loop, ioloop_timeout timeout, int64_t deadline) {
    // from step 4
    struct task *moved = take_timeout(loop, timeout);
    if (!moved) {
        errno = ENOENT;
        return -1;
    }
    insert_timeout(loop, moved, deadline);
    return 0;
    // before that
    // return -1;
    // end
}

/* ---- Running ---- */

// from step 2
static int64_t time_to_wait(struct ioloop *loop) {
    // from step 5
    pthread_mutex_lock(&loop->lock);
    // end
    bool has_callbacks = loop->first != NULL;
    // from step 5
    pthread_mutex_unlock(&loop->lock);
    // end
    if (has_callbacks)
        return 0;
    // from step 3
    if (loop->timeouts) {
        int64_t now = ioloop_clock(), deadline = loop->timeouts->deadline;
        return deadline > now ? deadline - now : 0;
    }
    // end
    return SELECTOR_FOREVER;
}

// end
static int run_until_stopped(struct ioloop *loop) {
    while (!loop->stopping) {
        run_callbacks(loop);
        // from step 3
        run_timeouts(loop);
        // end
        // from step 2
        if (loop->stopping)
            break;
        if (selector_select(loop->selector, time_to_wait(loop)) < 0)
            return -1;
        selector_dispatch(loop->selector);
        // end
    }
    loop->stopping = false; /* cleared on the way out, so that a stop before the start counts */
    return 0;
}

void ioloop_stop(struct ioloop *loop) {
    // from step 7
    int saved = errno;
    loop->stops_in_progress++;
    loop->stopping = true;
    wake(loop);
    loop->stops_in_progress--;
    errno = saved;
    // before that
    // loop->stopping = true;
    // end
}

/* ---- Making and freeing ---- */

static void free_loop(struct ioloop *loop) {
    // from step 7
    while (loop->stops_in_progress > 0)
        sched_yield();
    // end
    selector_free(loop->selector);
    free_all(loop->first);
    // from step 3
    free_all(loop->timeouts);
    // end
    // from step 6
    if (loop->waker[0] >= 0) {
        close(loop->waker[0]);
        close(loop->waker[1]);
    }
    // end
    // from step 5
    pthread_mutex_destroy(&loop->lock);
    // end
    free(loop);
}

static struct ioloop *open_loop(void) {
    struct ioloop *loop = calloc(1, sizeof *loop);
    if (!loop)
        return NULL;
    loop->selector = selector_new();
    bool failed = !loop->selector;
    // from step 5
    pthread_mutex_init(&loop->lock, NULL);
    // end
    // from step 6
    loop->waker[0] = loop->waker[1] = -1;
    failed = failed || open_waker(loop) < 0;
    // end
    if (failed) {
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
