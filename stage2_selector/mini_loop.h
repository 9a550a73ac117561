/* Stage 2's loop: a selector. It waits for many descriptors at once, and calls their handlers.
 * Include it in one .c file. Programs call the `inline` functions. Failure is -1, with errno. */
#ifndef MINI_LOOP_H
#define MINI_LOOP_H

#define _DEFAULT_SOURCE 1 /* ask for POSIX as well as standard C */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdbool.h>

enum { MAX_FDS = 1024 };
enum { READ = POLLIN, WRITE = POLLOUT };

typedef void handler_function(int fd, unsigned event, void *arg);

struct handler {
    unsigned event; /* what to wait for: READ or WRITE */
    handler_function *function;
    void *arg;
    bool ready; /* the last wait found that the event has happened */
};

static struct handler handlers[MAX_FDS]; /* one for each descriptor number */
static bool stopping;

/* Makes a descriptor non-blocking, if it fits in the table. Call it before add_handler. */
static inline int prepare_fd(int fd) {
    if (fd >= MAX_FDS) {
        errno = EMFILE; /* "too many open files" */
        return -1;
    }
    return fcntl(fd, F_SETFL, O_NONBLOCK);
}

/* Has `function` called in each turn in which `fd` is ready. A descriptor has one handler. */
static inline void add_handler(int fd, unsigned event, handler_function *function, void *arg) {
    handlers[fd] = (struct handler){event, function, arg, .ready = false};
}

/* The handler is not called again, even in this turn. Call it before closing `fd`. */
static inline void remove_handler(int fd) {
    if (fd >= 0 && fd < MAX_FDS)
        handlers[fd] = (struct handler){0};
}

/* Sleeps until a descriptor is ready, or for `milliseconds` (-1: no limit). Then calls handlers. */
static int wait_and_run_handlers(int milliseconds) {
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

/* The event loop. One trip round it is a turn. It returns 0 after stop. */
static inline int start(void) {
    while (!stopping) {
        if (wait_and_run_handlers(-1) < 0)
            return -1;
    }
    stopping = false;
    return 0;
}

/* Makes start return when this turn ends. */
static inline void stop(void) {
    stopping = true;
}

#endif
