/* Wakes a loop that is asleep in its selector. */
#ifndef IOLOOP_WAKER_H
#define IOLOOP_WAKER_H

#include "selector.h"

struct waker {
    int read_end, write_end;
};

/* Makes the pipe, and has the selector watch it. Returns 0, or -1 with errno set. */
int ioloop_waker_open(struct waker *waker, struct selector *selector);

/* Ends the selector's current wait, or else its next. It never blocks and leaves errno alone. Any
 * thread or signal handler may call it. */
void ioloop_waker_wake(const struct waker *waker);

/* Free the selector first. */
void ioloop_waker_close(struct waker *waker);

#endif
