/* Starts a round on each beat, makes the lines of --log, and stops after the last round. */
#include "monitor.h"

#include "clock.h"
#include "loop_fetch.h"
#include "signals.h"

#include <errno.h>
#include <string.h>
#include <time.h>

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

/* ---- The lines of --log ---- */

/* The date at which the URL ended, in ISO 8601 and UTC, and then the round. The line may have had
 * to wait for a slow reader, so that date is not always now. */
static void add_time_and_round(struct printout *printout, const struct outcome *outcome,
                               long round) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t ended = now.tv_sec * SECOND + now.tv_nsec - (ioloop_clock() - outcome->ended_at);
    time_t seconds = (time_t)(ended / SECOND);
    struct tm date;
    char text[80];
    size_t size = strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S", gmtime_r(&seconds, &date));
    snprintf(text + size, sizeof text - size, ".%03dZ\t%ld\t", (int)(ended % SECOND / MILLISECOND),
             round);
    printout_add_text(printout, outcome->index, text);
}

/* A line has the time, round, status, bytes, milliseconds, URL and cause, with tabs between. A URL
 * that we interrupted gets none, because its server did nothing wrong. */
static void add_log_line(struct printout *printout, const struct outcome *outcome, void *arg) {
    struct monitor *monitor = arg;
    struct failure failure = outcome->failure;
    if (failure.status == STATUS_INTERRUPTED)
        return;
    if (failure.status != STATUS_OK &&
        (monitor->log_status == STATUS_OK || outcome->index < monitor->failed_index)) {
        monitor->log_status = failure.status;
        monitor->failed_index = outcome->index;
    }
    char cause[256];
    snprintf(cause, sizeof cause, "\t%s%s%s\n", failure.cause ? failure.cause : "-",
             failure.error ? ": " : "", failure.error ? strerror(failure.error) : "");
    add_time_and_round(printout, outcome, monitor->rounds);
    printout_add_summary(printout, outcome);
    printout_add_text(printout, outcome->index, cause);
}

/* ---- The rounds ---- */

bool monitor_open(struct monitor *monitor) {
    struct options *options = monitor->options;
    if (monitor->logs && (options->summary || options->include))
        return options_refuse(options, "--log", "cannot be used with --summary or --include");
    if (monitor->logs) {
        options->summary = true; /* no bodies */
        monitor->scheduler.log = add_log_line;
    }
    if (monitor->every && options->max_time == OPTION_NOT_GIVEN)
        options->max_time = DEFAULT_MAX_TIME;
    lookup_queue_is_timed = monitor->every != 0; /* or one round could last as long as a lookup */
    monitor->scheduler.driver = &loop_driver;
    monitor->scheduler.arg = monitor;
    transfer_catch_stop_signals();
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
    output_say(scheduler->output, slowest->outcome.index,
               "still running at the next beat, so beats are dropped; lower -m or raise --every");
}

/* This only starts a round and returns, so the periodic cannot see that a round takes too long. A
 * beat that finds the last round still running is dropped here. */
void monitor_on_beat(void *arg) {
    struct monitor *monitor = arg;
    if (!scheduler_is_running(&monitor->scheduler)) {
        monitor->rounds++;
        monitor->log_status = STATUS_OK;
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
        status = monitor->log_status;
    options_free(monitor->options);
    signals_close_loop(monitor->loop);
    return (int)status;
}
