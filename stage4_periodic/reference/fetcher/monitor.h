/* The uptime monitor. It fetches all the URLs once on each beat, which is called a round, and stops
 * the loop after the last round. Call these in the order given, on the loop's thread. A call that
 * fails prints why, sets options->status and returns false. */
#ifndef MONITOR_H
#define MONITOR_H

#include "options.h"
#include "periodic.h"
#include "scheduler.h"

/* It starts as all zeros. */
struct monitor {
    struct options *options;
    int64_t every; /* 0: one round only */
    long count;    /* 0: until stopped */
    bool logs;

    struct ioloop *loop;
    struct periodic *beat;
    struct scheduler scheduler;
    long rounds;            /* begun so far */
    enum status log_status; /* with --log: the round's first failure, in argument order */
    size_t failed_index;    /* its URL */
    bool told_of_dropped_beats;
};

/* Adds --parallel-max, --every, --count and --log. */
void monitor_add_options(struct monitor *monitor, struct options *options);

/* Checks those options, and makes the loop. */
bool monitor_open(struct monitor *monitor);

/* Starts `beat`, which the caller has made if there is an --every. The monitor will free it. */
bool monitor_start(struct monitor *monitor);

/* For the periodic: begins a round, unless the last one is still running. */
void monitor_on_beat(void *arg);

/* For the scheduler's `done`: stops the loop if that was the last round. */
void monitor_on_round_done(void *arg);

/* Runs the loop until it is stopped, unless an earlier step has failed or was left out. */
void monitor_run(struct monitor *monitor);

/* Cuts any round short, frees the monitor, the options and the loop, and returns the exit code. If
 * a signal stopped the loop, the process dies by that signal instead. */
int monitor_close(struct monitor *monitor);

#endif
