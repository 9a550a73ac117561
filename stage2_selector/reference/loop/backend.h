/* What the selector needs from one way of waiting. A back end knows descriptors and events, and
 * nothing of handlers. Failure is -1 or NULL with errno set. */
#ifndef IOLOOP_BACKEND_H
#define IOLOOP_BACKEND_H

#include "selector.h"

struct backend {
    const char *name;

    /* Returns the state that the other three are given. On a system that lacks this back end, all
     * four are NULL. */
    void *(*open)(void);

    /* It must not unregister anything: after a fork, the kernel's list is the parent's too. */
    void (*close)(void *state);

    /* The events wanted of `fd` go from `before` to `after`, where 0 is "not watched". They may
     * be equal, since `fd` may have been closed and opened again. A change to 0 cannot fail. */
    int (*change)(void *state, int fd, unsigned before, unsigned after);

    /* Waits, and calls selector_report for what is ready. `timeout` is in nanoseconds, and negative
     * for ever. It may be rounded up but never down. In milliseconds it fits an int. */
    int (*wait)(void *state, int64_t timeout, struct selector *selector);
};

/* `fd` is being watched, and `events` is not 0. */
void selector_report(struct selector *selector, int fd, unsigned events);

extern const struct backend ioloop_epoll_backend, ioloop_kqueue_backend, ioloop_poll_backend,
    ioloop_select_backend;

#endif
