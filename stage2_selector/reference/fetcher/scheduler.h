/* The scheduler decides when each URL starts. A round is one fetch of every URL. The scheduler does
 * no waiting and no printing, and all its calls are for one thread. */
#ifndef SCHEDULER_H
#define SCHEDULER_H

#include "options.h"
#include "output.h"
#include "transfer.h"

/* The steps that involve waiting, which each stage does in its own way. */
struct driver {
    /* Starts to fetch. When the fetch is over, which may be at once, it calls transfer_end. */
    void (*get)(struct transfer *transfer, void *arg);
    /* Goes on reading, after transfer_may_read had said no. */
    void (*resume)(struct transfer *transfer);
    /* Ends a fetch now. */
    void (*finish)(struct transfer *transfer);
    /* If this is NULL, a write of output blocks. */
    output_writer *start_write;
};

struct scheduler {
    /* scheduler_add_option sets these. */
    const struct options *options;
    long parallel_max;

    /* The caller sets `driver` and any of the next three, and leaves the rest zero. */
    const struct driver *driver;
    void *arg;               /* for `get`, `done` and `log` */
    void (*done)(void *arg); /* the round is over, and all its output is written */
    output_logger *log;

    /* The caller may read these. */
    struct output *output;    /* NULL between rounds */
    size_t slot_count;        /* the most URLs that can be in flight */
    struct run_result result; /* of the last round that has ended */

    /* Only scheduler.c uses the rest. */
    struct slot *slots, *free_slots;
    size_t in_flight, limit;
    size_t next_url;   /* the first that has never been begun */
    size_t *postponed; /* a stack of URLs to begin again; never more than there are slots */
    size_t postponed_count;
    bool advancing, must_advance_again;
};

/* Sets `options`, and adds --parallel-max to them. */
void scheduler_add_option(struct scheduler *scheduler, struct options *options);

/* Starts a round, which may be over before this returns. The scheduler must not move during a
 * round. Afterwards, result.status is the exit code, and it may be started again. */
void scheduler_start(struct scheduler *scheduler);

bool scheduler_is_running(const struct scheduler *scheduler);

/* The transfer in that slot, or NULL if the slot is free. */
struct transfer *scheduler_transfer(const struct scheduler *scheduler, size_t slot);

/* Ends the round, if one is running, without calling `done`. It prints what has arrived, and blocks
 * to do so. No background write may be running. */
void scheduler_cancel(struct scheduler *scheduler);

#endif
