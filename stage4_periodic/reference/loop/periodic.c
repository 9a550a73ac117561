/* A timeout that sets itself again. The next deadline is counted from the last one, and not from
 * when the callback ended, so the time that the work takes does not add up into drift. */
#define PERIODIC_IMPLEMENTATION
#include "periodic.h"

#include "clock.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

struct periodic {
    struct ioloop *loop;
    int64_t interval;
    ioloop_callback *callback;
    void *arg;
    double jitter;
    unsigned short seed[3];

    int64_t beat;           /* the beat of the next call, or of the call that is running */
    ioloop_timeout timeout; /* there is never more than one; 0 when stopped */
    bool in_callback, freed;
};

static void tick(void *arg);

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

int periodic_set_jitter(struct periodic *periodic, double fraction) {
    if (!(fraction >= 0 && fraction <= 1)) { /* written so that NaN fails too */
        errno = EINVAL;
        return -1;
    }
    periodic->jitter = fraction;
    /* Jitter should keep periodics from running together, so each needs its own random numbers. */
    periodic->seed[0] = (unsigned short)(uintptr_t)periodic;
    periodic->seed[1] = (unsigned short)getpid();
    periodic->seed[2] = (unsigned short)ioloop_time(periodic->loop);
    return 0;
}

/* The first beat after `now`, and after the current one. One division skips any number of missed
 * beats. `now` can be before the current beat, if jitter made the call early. */
static int64_t next_beat(const struct periodic *periodic, int64_t now) {
    int64_t missed = now > periodic->beat ? (now - periodic->beat) / periodic->interval : 0;
    return clock_after(periodic->beat + missed * periodic->interval, periodic->interval);
}

/* Jitter moves the call and does not move the beat, so it causes no drift. */
static int64_t time_of_call(struct periodic *periodic) {
    double offset = (erand48(periodic->seed) - 0.5) * periodic->jitter;
    return clock_after(periodic->beat, (int64_t)(offset * (double)periodic->interval));
}

static void set_timeout(struct periodic *periodic, int64_t deadline) {
    periodic->timeout = ioloop_add_timeout(periodic->loop, deadline, tick, periodic);
}

int periodic_start(struct periodic *periodic) {
    if (periodic_is_running(periodic))
        return 0;
    periodic->beat = clock_after(ioloop_time(periodic->loop), periodic->interval);
    set_timeout(periodic, time_of_call(periodic));
    return periodic_is_running(periodic) ? 0 : -1;
}

static void tick(void *arg) {
    struct periodic *periodic = arg;
    /* Set the next timeout now. That cannot fail, because it uses the memory that this timeout has
     * just freed. It gets its real deadline when the work is done. */
    set_timeout(periodic, NEVER);
    ioloop_timeout next = periodic->timeout;

    periodic->in_callback = true;
    periodic->callback(periodic->arg);
    periodic->in_callback = false;

    if (periodic->freed) {
        free(periodic);
    } else if (periodic->timeout == next) { /* else the callback stopped or restarted it */
        periodic->beat = next_beat(periodic, ioloop_time(periodic->loop));
        ioloop_move_timeout(periodic->loop, next, time_of_call(periodic));
    }
}

void periodic_stop(struct periodic *periodic) {
    ioloop_remove_timeout(periodic->loop, periodic->timeout);
    periodic->timeout = 0;
}

bool periodic_is_running(const struct periodic *periodic) {
    return periodic->timeout != 0;
}

void periodic_free(struct periodic *periodic) {
    if (!periodic)
        return;
    periodic_stop(periodic);
    if (periodic->in_callback)
        periodic->freed = true; /* `tick` is further up the stack and still needs it */
    else
        free(periodic);
}
