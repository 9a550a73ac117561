/* Another design. Each start makes a `run`, which numbers its beats from the time of the start. A
 * stop only detaches the run, so nothing touches the periodic after its callback has been called.
 * Each beat takes two timeouts: one makes the call, and a second plans the next. */
#define PERIODIC_IMPLEMENTATION
#include "periodic.h"

#include "clock.h"

#include <errno.h>
#include <stdlib.h>

struct run {
    const struct periodic *periodic;
    int64_t origin, number;
    ioloop_timeout timeout;
};

struct periodic {
    struct ioloop *loop;
    int64_t interval;
    ioloop_callback *callback;
    void *arg;
    double jitter;
    struct run *run; /* NULL when stopped */
};

static ioloop_callback plan;

static void call(void *arg) {
    struct run *run = arg;
    run->timeout = ioloop_call_later(run->periodic->loop, 0, plan, run);
    run->periodic->callback(run->periodic->arg);
}

static void plan(void *arg) {
    struct run *run = arg;
    const struct periodic *periodic = run->periodic;
    int64_t passed = (ioloop_time(periodic->loop) - run->origin) / periodic->interval;
    run->number = (passed > run->number ? passed : run->number) + 1;
    int64_t beat = run->number > NEVER / periodic->interval
                       ? NEVER
                       : clock_after(run->origin, run->number * periodic->interval);
    double share = (double)(random() % 2001 - 1000) / 2000;
    int64_t shift = (int64_t)(share * periodic->jitter * (double)periodic->interval);
    run->timeout = ioloop_add_timeout(periodic->loop, clock_after(beat, shift), call, run);
}

struct periodic *periodic_new(struct ioloop *loop, int64_t interval, ioloop_callback *callback,
                              void *arg) {
    errno = EINVAL;
    struct periodic *periodic = interval > 0 && callback ? malloc(sizeof *periodic) : NULL;
    if (periodic)
        *periodic = (struct periodic){loop, interval, callback, arg, 0, NULL};
    return periodic;
}

int periodic_start(struct periodic *periodic) {
    if (periodic->run)
        return 0;
    periodic->run = malloc(sizeof *periodic->run);
    if (!periodic->run)
        return -1;
    *periodic->run = (struct run){periodic, ioloop_time(periodic->loop), 0, 0};
    plan(periodic->run);
    if (periodic->run->timeout)
        return 0;
    periodic_stop(periodic);
    return -1;
}

void periodic_stop(struct periodic *periodic) {
    if (periodic->run)
        ioloop_remove_timeout(periodic->loop, periodic->run->timeout);
    free(periodic->run);
    periodic->run = NULL;
}

bool periodic_is_running(const struct periodic *periodic) {
    return periodic->run;
}

void periodic_free(struct periodic *periodic) {
    if (periodic)
        periodic_stop(periodic);
    free(periodic);
}

int periodic_set_jitter(struct periodic *periodic, double fraction) {
    errno = EINVAL;
    if (fraction >= 0 && fraction <= 1) {
        periodic->jitter = fraction;
        return 0;
    }
    return -1;
}
