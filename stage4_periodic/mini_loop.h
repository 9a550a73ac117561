/* Stage 4's loop: it can also call a function again and again, on a steady beat.
 * Include it in one .c file. Programs call the `inline` functions. Failure is -1, with errno. */
#ifndef MINI_LOOP_H
#define MINI_LOOP_H

#define _DEFAULT_SOURCE 1 /* ask for POSIX as well as standard C */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MAX_FDS = 1024, MAX_CALLBACKS = 1024, MAX_TIMEOUTS = 1024 };
enum { READ = POLLIN, WRITE = POLLOUT };

typedef void handler_function(int fd, unsigned event, void *arg);
typedef void callback_function(void *arg);

struct handler {
    unsigned event; /* what to wait for: READ or WRITE */
    handler_function *function;
    void *arg;
    bool ready; /* the last wait found that the event has happened */
};

struct callback {
    callback_function *function;
    void *arg;
};

struct timeout {
    long handle; /* 1 for the first timeout that is set, 2 for the second, and so on */
    double deadline;
    struct callback callback;
};

struct ioloop {
    struct handler handlers[MAX_FDS];      /* one for each descriptor number */
    struct timeout timeouts[MAX_TIMEOUTS]; /* the earliest deadline is first */
    struct callback queue[MAX_CALLBACKS];
    size_t timeout_count, queue_size;
    long last_handle;
    pthread_mutex_t lock; /* for the queue, which other threads use too */
    int waker[2];         /* a pipe: bytes written to [1] can be read from [0] */
    bool stopping;
};

/* Makes a descriptor non-blocking, if it fits in the table. Call it before add_handler. */
static inline int prepare_fd(int fd) {
    if (fd >= MAX_FDS) {
        errno = EMFILE; /* "too many open files" */
        return -1;
    }
    return fcntl(fd, F_SETFL, O_NONBLOCK);
}

/* ---- The singleton ---- */

static struct ioloop the_loop;

/* A byte that stayed in the pipe would end every later wait too. */
static void drain_waker(int fd, unsigned event, void *arg) {
    (void)event, (void)arg;
    char bytes[64];
    while (read(fd, bytes, sizeof bytes) > 0)
        continue;
}

static void open_loop(void) {
    int *waker = the_loop.waker;
    if (pipe(waker) < 0 || prepare_fd(waker[0]) < 0 || prepare_fd(waker[1]) < 0)
        err(1, "cannot make the waker");
    the_loop.handlers[waker[0]] = (struct handler){.event = READ, .function = drain_waker};
    pthread_mutex_init(&the_loop.lock, NULL);
}

/* Returns the program's one loop. The first call sets it up, even if two threads call at once. */
static struct ioloop *instance(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_loop);
    return &the_loop;
}

/* ---- Handlers ---- */

/* Has `function` called in each turn in which `fd` is ready. A descriptor has one handler. */
static inline void add_handler(int fd, unsigned event, handler_function *function, void *arg) {
    instance()->handlers[fd] = (struct handler){event, function, arg, .ready = false};
}

/* The handler is not called again, even in this turn. Call it before closing `fd`. */
static inline void remove_handler(int fd) {
    if (fd >= 0 && fd < MAX_FDS)
        instance()->handlers[fd] = (struct handler){0};
}

/* Sleeps until a descriptor is ready, or for `milliseconds` (-1: no limit). Then calls handlers. */
static int wait_and_run_handlers(int milliseconds) {
    struct handler *handlers = instance()->handlers;
    struct pollfd list[MAX_FDS];
    nfds_t count = 0;
    for (int fd = 0; fd < MAX_FDS; fd++) {
        if (handlers[fd].function)
            list[count++] = (struct pollfd){.fd = fd, .events = (short)handlers[fd].event};
    }
    if (poll(list, count, milliseconds) < 0)
        return errno == EINTR ? 0 : -1; /* a signal may end the wait, which is not a failure */
    for (nfds_t i = 0; i < count; i++)
        handlers[list[i].fd].ready = list[i].revents != 0;
    for (nfds_t i = 0; i < count; i++) {
        struct handler handler = handlers[list[i].fd];
        if (handler.ready) /* false again if an earlier handler has removed this one */
            handler.function(list[i].fd, handler.event, handler.arg);
    }
    return 0;
}

/* ---- Callbacks ---- */

/* Has `function` called once, in the next turn. This is the only call for other threads. */
static inline void add_callback(callback_function *function, void *arg) {
    struct ioloop *loop = instance();
    pthread_mutex_lock(&loop->lock);
    if (loop->queue_size == MAX_CALLBACKS)
        errx(1, "more than %d callbacks are waiting", MAX_CALLBACKS);
    loop->queue[loop->queue_size++] = (struct callback){function, arg};
    if (write(loop->waker[1], "x", 1) < 0 && errno != EAGAIN) /* a full pipe is readable already */
        err(1, "cannot wake the loop");
    pthread_mutex_unlock(&loop->lock);
}

/* Runs a copy of the queue, so a callback that is added meanwhile waits for the next turn. */
static void run_callbacks(struct ioloop *loop) {
    struct callback copy[MAX_CALLBACKS];
    pthread_mutex_lock(&loop->lock);
    size_t count = loop->queue_size;
    memcpy(copy, loop->queue, count * sizeof *copy);
    loop->queue_size = 0;
    pthread_mutex_unlock(&loop->lock);
    for (size_t i = 0; i < count; i++)
        copy[i].function(copy[i].arg);
}

/* ---- Timeouts ---- */

/* In seconds, on a clock that does not jump when someone sets the date. */
static inline double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* Has `function` called once, at `deadline`. Returns a handle: a number that names the timeout. */
static inline long add_timeout(double deadline, callback_function *function, void *arg) {
    struct ioloop *loop = instance();
    if (loop->timeout_count == MAX_TIMEOUTS)
        errx(1, "more than %d timeouts are set", MAX_TIMEOUTS);
    size_t i = loop->timeout_count++;
    for (; i > 0 && loop->timeouts[i - 1].deadline > deadline; i--)
        loop->timeouts[i] = loop->timeouts[i - 1];
    loop->timeouts[i] = (struct timeout){++loop->last_handle, deadline, {function, arg}};
    return loop->last_handle;
}

/* Does nothing if the handle is 0, or if its timeout has run or has been removed. */
static inline void remove_timeout(long handle) {
    struct ioloop *loop = instance();
    size_t kept = 0;
    for (size_t i = 0; i < loop->timeout_count; i++) {
        if (loop->timeouts[i].handle != handle)
            loop->timeouts[kept++] = loop->timeouts[i];
    }
    loop->timeout_count = kept;
}

/* Runs the timeouts that are due. One that is set meanwhile waits for the next turn. */
static void run_timeouts(struct ioloop *loop) {
    double time = now();
    long last_old_handle = loop->last_handle;
    size_t i = 0;
    while (i < loop->timeout_count && loop->timeouts[i].deadline <= time) {
        struct timeout timeout = loop->timeouts[i++];
        if (timeout.handle <= last_old_handle) {
            remove_timeout(timeout.handle);
            timeout.callback.function(timeout.callback.arg);
            i = 0; /* the array has changed, so look from its start again */
        }
    }
}

/* In milliseconds, until the first deadline. The + 1 rounds up, so the wait is never too short. */
static int time_to_wait(const struct ioloop *loop) {
    if (loop->timeout_count == 0)
        return -1;
    double seconds = loop->timeouts[0].deadline - now();
    if (seconds > 1e6) /* much more would not fit in an int */
        seconds = 1e6;
    return seconds > 0 ? (int)(seconds * 1000) + 1 : 0;
}

/* ---- The loop ---- */

/* The event loop. One trip round it is a turn. It returns 0 after stop. */
static inline int start(void) {
    struct ioloop *loop = instance();
    while (!loop->stopping) {
        run_callbacks(loop);
        run_timeouts(loop);
        if (!loop->stopping && wait_and_run_handlers(time_to_wait(loop)) < 0)
            return -1;
    }
    loop->stopping = false;
    return 0;
}

/* Makes start return when this turn ends. */
static inline void stop(void) {
    instance()->stopping = true;
}

/* Call it last of all. It never unlocks, so a late thread cannot write to the closed waker. */
static inline void close_loop(void) {
    struct ioloop *loop = instance();
    pthread_mutex_lock(&loop->lock);
    close(loop->waker[0]);
    close(loop->waker[1]);
}

/* ---- PeriodicCallback ---- */

enum { MAX_PERIODICS = 16 };

static struct periodic {
    double interval, beat; /* `beat` is the deadline of the next call */
    struct callback callback;
} periodics[MAX_PERIODICS];
static size_t periodic_count;

/* The next beat is counted from this one, and not from now. Beats already past are skipped. */
static void tick(void *arg) {
    struct periodic *periodic = arg;
    periodic->callback.function(periodic->callback.arg);
    long missed = (long)((now() - periodic->beat) / periodic->interval);
    periodic->beat += (double)(missed + 1) * periodic->interval;
    add_timeout(periodic->beat, tick, periodic);
}

/* Has `function` called every `interval` seconds. The first call is one interval from now. */
static inline void add_periodic(double interval, callback_function *function, void *arg) {
    if (periodic_count == MAX_PERIODICS)
        errx(1, "more than %d periodics are running", MAX_PERIODICS);
    if (!(interval > 0))
        errx(1, "a periodic's interval must be more than 0");
    struct periodic *periodic = &periodics[periodic_count++];
    *periodic = (struct periodic){interval, now() + interval, {function, arg}};
    add_timeout(periodic->beat, tick, periodic);
}

#endif
