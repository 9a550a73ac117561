/* Runs a batch of the URLs now, and with --every again on each beat. It stops the loop after the
 * last round. */
#ifndef MONITOR_H
#define MONITOR_H

#include "batch.h"
#include "options.h"
#include "periodic.h"

/* It starts as all zeros. */
struct monitor {
    /* The caller may set these, to hear of each round. Both are given the monitor. When the round
     * has ended, its output is flushed and it holds no descriptor. */
    ioloop_callback *round_began, *round_ended;

    struct batch batch; /* batch.status is the last round's */
    int64_t every;      /* 0: one round only */
    size_t count;       /* 0: until stopped */
    size_t rounds;      /* begun so far */
    struct periodic *beat;
};

/* Adds --parallel-max, --every and --count. */
void monitor_add_options(struct monitor *monitor, struct options *options);

/* Begins the first round. If it cannot, prints why, sets options->status and returns false. */
bool monitor_start(struct monitor *monitor, struct ioloop *loop, struct options *options);

/* Cuts any round short, and frees what the monitor holds. It need not have been started. */
void monitor_stop(struct monitor *monitor);

#endif
