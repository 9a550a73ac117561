/* The scheduler takes the URLs through one round: it decides when each URL starts, when it may read
 * and when its output is printed. It does no waiting itself. All its calls are for one thread. */
#ifndef SCHEDULER_H
#define SCHEDULER_H

#include "options.h"
#include "printout.h"
#include "spool.h"
#include "transfer.h"

struct scheduler;

/* The work that involves waiting, which each stage does in its own way. */
struct driver {
    /* Starts to fetch. When the fetch is over, which may be at once, it calls transfer_end. */
    void (*get)(struct transfer *transfer, void *arg);
    /* Goes on reading, after transfer_may_read had said no. */
    void (*resume)(struct transfer *transfer);
    /* Ends a fetch now. */
    void (*finish)(struct transfer *transfer);
    /* Writes the scheduler's printout, and updates its result. It may instead set `printing` and
     * return, and later clear `printing` and call scheduler_advance. */
    void (*print)(struct scheduler *scheduler);
};

struct scheduler {
    /* scheduler_add_option sets these. */
    const struct options *options;
    long parallel_max;

    /* The caller sets `driver` and any of the next four, and leaves the rest zero. */
    const struct driver *driver;
    void *arg;               /* for `get`, `done` and `report` */
    void (*done)(void *arg); /* the round is over, and all its output is written */
    /* Takes the place of printout_report. */
    void (*report)(struct printout *printout, const struct outcome *outcome, void *arg);
    bool unordered; /* report each URL as it ends; only with options->summary */

    /* These are shared with the driver. */
    struct printout *printout;
    struct run_result result;
    bool printing;
    size_t slot_count; /* the most URLs that can be in flight; 0 between rounds */

    /* Only scheduler.c uses the rest. */
    struct slot *slots, *free_slots;
    size_t in_flight, limit;
    size_t next_url;   /* the first that has never been begun */
    size_t *postponed; /* a stack of URLs to begin again; never more than there are slots */
    size_t postponed_count;
    struct entry *entries; /* one for each URL, in the order of printing */
    size_t next_to_print;  /* the entry that is being printed */
    size_t ended_count;
    struct spool spool;
    bool some_are_held, advancing, must_advance_again;
};

/* Sets `options`, and adds --parallel-max to them. */
void scheduler_add_option(struct scheduler *scheduler, struct options *options);

/* Starts a round, which may be over before this returns. The scheduler must not move during a
 * round. Afterwards, result.status is the exit code, and it may be started again. */
void scheduler_start(struct scheduler *scheduler);

bool scheduler_is_running(const struct scheduler *scheduler);

/* Does whatever has become possible: prints, starts URLs, resumes them and ends the round. */
void scheduler_advance(struct scheduler *scheduler);

/* The transfer in that slot, or NULL if the slot is free. */
struct transfer *scheduler_transfer(const struct scheduler *scheduler, size_t slot);

/* Ends the round, if one is running, without calling `done`. It prints what has arrived, and blocks
 * to do so. The driver must not be printing. */
void scheduler_cancel(struct scheduler *scheduler);

#endif
