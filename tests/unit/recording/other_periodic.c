/* A periodic as a learner might write it. It sets its next timeout after the work, and drifts. */
#define PERIODIC_IMPLEMENTATION
#include "periodic.h"

#include <stdlib.h>

struct periodic {
    struct ioloop *loop;
    int64_t interval;
    ioloop_callback *callback;
    void *arg;
    ioloop_timeout timeout;
};

struct periodic *periodic_new(struct ioloop *loop, int64_t interval, ioloop_callback *callback,
                              void *arg) {
    struct periodic *periodic = malloc(sizeof *periodic);
    if (periodic)
        *periodic = (struct periodic){loop, interval, callback, arg, 0};
    return periodic;
}

static void again(void *arg) {
    struct periodic *periodic = arg;
    periodic->callback(periodic->arg);
    if (periodic->timeout)
        periodic_start(periodic);
}

int periodic_start(struct periodic *periodic) {
    periodic->timeout = ioloop_call_later(periodic->loop, periodic->interval, again, periodic);
    return periodic->timeout ? 0 : -1;
}

void periodic_stop(struct periodic *periodic) {
    ioloop_remove_timeout(periodic->loop, periodic->timeout);
    periodic->timeout = 0;
}

void periodic_free(struct periodic *periodic) {
    periodic_stop(periodic);
    free(periodic);
}
