/* Lab 4: a timeout that sets itself again. */
#define PERIODIC_IMPLEMENTATION /* tells periodic.h that its functions are defined here */
#include "periodic.h"

#include "clock.h"

#include <errno.h>
#include <stdlib.h>

struct periodic {
    struct ioloop *loop;
    int64_t interval;
    ioloop_callback *callback;
    void *arg;
    int64_t beat;           /* the one that the coming call, or the current one, belongs to */
    ioloop_timeout timeout; /* 0 when stopped */
    // from step 3
    bool in_callback, freed;
    // end
    // from step 4
    double jitter;
    // end
};

static void tick(void *arg);

static void set_timeout(struct periodic *periodic) {
    int64_t deadline = periodic->beat;
    // from step 4
    double offset = (drand48() - 0.5) * periodic->jitter * (double)periodic->interval;
    deadline = clock_after(deadline, (int64_t)offset);
    // end
    periodic->timeout = ioloop_add_timeout(periodic->loop, deadline, tick, periodic);
}

static int64_t next_beat(const struct periodic *periodic) {
    // from step 2
    int64_t now = ioloop_time(periodic->loop);
    int64_t missed = now > periodic->beat ? (now - periodic->beat) / periodic->interval : 0;
    return clock_after(periodic->beat + missed * periodic->interval, periodic->interval);
    // before that
    // return periodic->beat + periodic->interval;
    // end
}

static void tick(void *arg) {
    struct periodic *periodic = arg;
    // from step 3
    ioloop_timeout this_one = periodic->timeout;
    periodic->in_callback = true;
    periodic->callback(periodic->arg);
    periodic->in_callback = false;
    if (periodic->freed) {
        free(periodic);
        return;
    }
    if (periodic->timeout != this_one) /* the callback stopped or restarted it */
        return;
    // before that
    // periodic->callback(periodic->arg);
    // end
    periodic->beat = next_beat(periodic);
    set_timeout(periodic);
}

struct periodic *periodic_new(struct ioloop *loop, int64_t interval, ioloop_callback *callback,
                              void *arg) {
    if (interval <= 0 || !callback) {
        errno = EINVAL;
        return NULL;
    }
    struct periodic *periodic = malloc(sizeof *periodic);
    if (!periodic)
        return NULL;
    *periodic =
        (struct periodic){.loop = loop, .interval = interval, .callback = callback, .arg = arg};
    return periodic;
}

int periodic_start(struct periodic *periodic) {
    // from step 3
    if (periodic_is_running(periodic))
        return 0;
    // end
    periodic->beat = clock_after(ioloop_time(periodic->loop), periodic->interval);
    set_timeout(periodic);
    return periodic->timeout ? 0 : -1;
}

void periodic_stop(struct periodic *periodic) {
    // from step 3
    ioloop_remove_timeout(periodic->loop, periodic->timeout);
    periodic->timeout = 0;
    // end
}

bool periodic_is_running(const struct periodic *periodic) {
    // from step 3
    return periodic->timeout != 0;
    // before that
    // return false;
    // end
}

void periodic_free(struct periodic *periodic) {
    // from step 3
    if (!periodic)
        return;
    periodic_stop(periodic);
    if (periodic->in_callback) {
        periodic->freed = true; /* `tick` still needs it, and will free it */
        return;
    }
    // end
    free(periodic);
}

int periodic_set_jitter(struct periodic *periodic, double fraction) {
    // from step 4
    if (!(fraction >= 0 && fraction <= 1)) { /* written so that NaN fails too */
        errno = EINVAL;
        return -1;
    }
    periodic->jitter = fraction;
    return 0;
    // before that
    // errno = ENOSYS;
    // return -1;
    // end
}
