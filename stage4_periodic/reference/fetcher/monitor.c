/* Starts a round on each beat, and decides when the last one has ended. */
#include "monitor.h"

#include "loop_fetch.h"
#include "signals.h"

#include <errno.h>
#include <string.h>

/* With no limit, one server that never answers would end the monitoring of all the others. */
#define DEFAULT_MAX_TIME (30 * IOLOOP_SECOND)

void monitor_add_options(struct monitor *monitor, struct options *options) {
    monitor->options = options;
    scheduler_add_option(&monitor->scheduler, options);
    options_add(options,
                (struct option_rule){"every", 0,
                                     "a round now, then one every SEC; -m is then 30 by default",
                                     .seconds = &monitor->every});
    options_add(options, (struct option_rule){"count", 0, "stop after N rounds", .needs = "every",
                                              .number = &monitor->count});
    options_add(options,
                (struct option_rule){"log", 0, "in place of bodies, a dated line as each URL ends",
                                     .flag = &monitor->logs});
}

static void report_to_log(struct printout *printout, const struct outcome *outcome, void *arg) {
    struct monitor *monitor = arg;
    round_log_add(&monitor->log, printout, outcome);
}

bool monitor_open(struct monitor *monitor) {
    struct options *options = monitor->options;
    if (monitor->logs && (options->summary || options->include))
        return options_refuse(options, "--log", "cannot be used with --summary or --include");
    if (monitor->logs) {
        options->summary = true; /* no bodies */
        monitor->scheduler.report = report_to_log;
        monitor->scheduler.unordered = true;
    }
    if (monitor->every && options->max_time == OPTION_NOT_GIVEN)
        options->max_time = DEFAULT_MAX_TIME;
    monitor->scheduler.driver = &loop_driver;
    monitor->scheduler.arg = monitor;
    monitor->loop = signals_open_loop();
    return monitor->loop || options_refuse(options, "cannot make the loop", ioloop_explain(errno));
}

bool monitor_start(struct monitor *monitor) {
    if (!monitor->every || (monitor->beat && periodic_start(monitor->beat) == 0))
        return true;
    monitor->options->status = options_out_of_memory(monitor->options);
    return false;
}

/* Names the URL that has taken longest. It leaves out those that we have paused. */
static void tell_of_dropped_beats(struct monitor *monitor) {
    struct scheduler *scheduler = &monitor->scheduler;
    const struct transfer *slowest = NULL;
    for (size_t i = 0; i < scheduler->slot_count; i++) {
        const struct transfer *transfer = scheduler_transfer(scheduler, i);
        if (transfer && !transfer->paused &&
            (!slowest || transfer_time_used(transfer) > transfer_time_used(slowest)))
            slowest = transfer;
    }
    if (!slowest)
        return;
    monitor->told_of_dropped_beats = true;
    printout_say(scheduler->printout, slowest->outcome.index,
                 "still running at the next beat, so beats are dropped; lower -m or raise --every",
                 0);
    scheduler_advance(scheduler);
}

/* This only starts a round and returns, so the periodic cannot see that a round takes too long. A
 * beat that finds the last round still running is dropped here. */
void monitor_on_beat(void *arg) {
    struct monitor *monitor = arg;
    if (!scheduler_is_running(&monitor->scheduler)) {
        monitor->log = (struct round_log){.round = ++monitor->rounds};
        scheduler_start(&monitor->scheduler);
    } else if (!monitor->told_of_dropped_beats && monitor->rounds != monitor->count) {
        tell_of_dropped_beats(monitor);
    }
}

void monitor_on_round_done(void *arg) {
    struct monitor *monitor = arg;
    if (monitor->every && monitor->rounds != monitor->count &&
        !monitor->scheduler.result.output_failed)
        return;
    periodic_free(monitor->beat); /* now, since a beat may be due in this very turn */
    monitor->beat = NULL;
    ioloop_stop(monitor->loop);
}

void monitor_run(struct monitor *monitor) {
    if (monitor->loop && monitor->options->status == STATUS_OK && ioloop_start(monitor->loop) < 0)
        options_refuse(monitor->options, "the loop failed", strerror(errno));
}

int monitor_close(struct monitor *monitor) {
    periodic_free(monitor->beat);
    loop_driver_shutdown(&monitor->scheduler);
    enum status status = monitor->options->status;
    if (status == STATUS_OK)
        status = monitor->scheduler.result.status;
    if (status == STATUS_OK)
        status = monitor->log.status;
    options_free(monitor->options);
    signals_close_loop(monitor->loop);
    return (int)status;
}
