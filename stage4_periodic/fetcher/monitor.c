/* The uptime monitor: a PeriodicCallback that starts a round. */
#include "monitor.h"

#include <stdio.h>

/* With no limit, one server that never answers would end the monitoring of all the others. */
#define DEFAULT_MAX_TIME (30 * IOLOOP_SECOND)

void monitor_add_options(struct monitor *monitor, struct options *options) {
    roster_add_option(options, &monitor->batch.parallel_max);
    options_add(options,
                (struct option_rule){"every", 0,
                                     "a round now, then one every SEC; -m is then 30 by default",
                                     .seconds = &monitor->every});
    options_add(options, (struct option_rule){"count", 0, "stop after N rounds", .needs = "every",
                                              .number = &monitor->count});
}

/* This only starts a round and returns, so the periodic cannot see one overrun. A tick that finds
 * the last round still going is dropped here. */
static void begin_round(void *arg) {
    struct monitor *monitor = arg;
    if (batch_is_running(&monitor->batch))
        return;
    monitor->rounds++;
    if (monitor->round_began)
        monitor->round_began(monitor);
    batch_start(&monitor->batch);
}

static void end_round(void *arg) {
    struct monitor *monitor = arg;
    if (monitor->round_ended)
        monitor->round_ended(monitor);
    if (!monitor->every || monitor->rounds == monitor->count || ferror(stdout)) {
        monitor_stop(monitor); /* now, since a tick may be due in this very turn */
        ioloop_stop(monitor->batch.loop);
    }
}

bool monitor_start(struct monitor *monitor, struct ioloop *loop, struct options *options) {
    monitor->batch.loop = loop;
    monitor->batch.options = options;
    monitor->batch.done = end_round;
    monitor->batch.arg = monitor;
    if (monitor->every) {
        if (options->max_time == OPTION_NOT_GIVEN)
            options->max_time = DEFAULT_MAX_TIME;
        monitor->beat = periodic_new(loop, monitor->every, begin_round, monitor);
        if (!monitor->beat || periodic_start(monitor->beat) < 0) {
            options->status = options_out_of_memory(options);
            return false;
        }
    }
    begin_round(monitor);
    return true;
}

void monitor_stop(struct monitor *monitor) {
    periodic_free(monitor->beat);
    monitor->beat = NULL;
    batch_cancel(&monitor->batch);
}
