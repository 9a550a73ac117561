/* The loop's timeouts, kept so that the earliest can be found at once. For the loop's thread only.
 * Failure is -1 or a zero handle, with errno set. */
#ifndef IOLOOP_TIMEOUTS_H
#define IOLOOP_TIMEOUTS_H

#include "callbacks.h"

#include <stddef.h>

/* A timeout is in two parts. Its node moves about in the heap... */
struct timeout_node {
    int64_t deadline;
    uint32_t slot;
};

/* ...and its slot never moves, so that a handle can find it. */
struct timeout_slot {
    struct callback callback; /* all zeros while the slot is free */
    uint64_t serial;          /* counts up with each timeout set, and orders equal deadlines */
    uint32_t position;        /* of its node; in a free slot, the next free slot */
    uint32_t generation;      /* counts the slot's uses, so that an old handle does not match */
};

/* All zeros is an empty set. */
struct timeouts {
    struct timeout_node *heap;
    size_t count, heap_capacity;
    struct timeout_slot *slots;
    size_t slot_count, slot_capacity;
    size_t free_count;
    uint32_t first_free;
    uint64_t next_serial;
    bool running; /* inside ioloop_timeouts_run, which began at `now` */
    int64_t now;
};

ioloop_timeout ioloop_timeouts_add(struct timeouts *timeouts, int64_t deadline,
                                   struct callback callback);
int ioloop_timeouts_move(struct timeouts *timeouts, ioloop_timeout handle, int64_t deadline);
void ioloop_timeouts_remove(struct timeouts *timeouts, ioloop_timeout handle);

/* The earliest deadline, or NEVER. */
int64_t ioloop_timeouts_next_deadline(const struct timeouts *timeouts);

/* Runs the timeouts that are due, earliest first. Any that they set wait for the next call. */
void ioloop_timeouts_run(struct timeouts *timeouts);

void ioloop_timeouts_free(struct timeouts *timeouts);

#endif
