/* The timeouts are a heap: a tree laid out in an array, in which no node is due before its parent.
 * The earliest is heap[0], and adding or removing one takes O(log n). Each node has eight children
 * and not two, so the tree is a third as deep, and moving a node needs fewer slow reads from
 * memory. */
#include "timeouts.h"

#include "clock.h"
#include "grow.h"

#include <assert.h>

enum { CHILDREN = 8 };

/* ---- The heap ---- */

static bool earlier(const struct timeouts *timeouts, struct timeout_node a, struct timeout_node b) {
    if (a.deadline != b.deadline)
        return a.deadline < b.deadline;
    return timeouts->slots[a.slot].serial < timeouts->slots[b.slot].serial;
}

static void put(struct timeouts *timeouts, size_t position, struct timeout_node node) {
    timeouts->heap[position] = node;
    timeouts->slots[node.slot].position = (uint32_t)position;
}

static size_t parent_of(size_t position) {
    return (position - 1) / CHILDREN;
}

/* The position of the earliest child, or 0 if there is none. */
static size_t earliest_child(const struct timeouts *timeouts, size_t position) {
    const struct timeout_node *heap = timeouts->heap;
    size_t best = position * CHILDREN + 1;
    if (best >= timeouts->count)
        return 0;
    size_t end = best + CHILDREN < timeouts->count ? best + CHILDREN : timeouts->count;
    int64_t soonest = heap[best].deadline;
    for (size_t child = best + 1; child < end; child++) {
        int64_t deadline = heap[child].deadline;
        if (deadline != soonest) { /* written with ?: so that the compiler needs no branch */
            best = deadline < soonest ? child : best;
            soonest = deadline < soonest ? deadline : soonest;
        } else if (earlier(timeouts, heap[child], heap[best])) {
            best = child;
        }
    }
    return best;
}

/* Fills the gap at `position` with `node`, after moving the gap up or down to where it belongs. */
static void settle(struct timeouts *timeouts, size_t position, struct timeout_node node) {
    const struct timeout_node *heap = timeouts->heap;
    size_t start = position, child;
    while (position > 0 && earlier(timeouts, node, heap[parent_of(position)])) {
        put(timeouts, position, heap[parent_of(position)]);
        position = parent_of(position);
    }
    if (position == start) { /* it did not belong higher, so it may belong lower */
        while ((child = earliest_child(timeouts, position)) &&
               earlier(timeouts, heap[child], node)) {
            put(timeouts, position, heap[child]);
            position = child;
        }
    }
    put(timeouts, position, node);
}

/* ---- Slots and handles ---- */

/* Adds one slot to the free list, and room for its node to the heap. */
static int add_slot(struct timeouts *timeouts) {
    size_t needed = timeouts->slot_count + 1;
    if (needed > UINT32_MAX) {
        errno = ENOMEM;
        return -1;
    }
    struct timeout_node *heap =
        grow(timeouts->heap, &timeouts->heap_capacity, needed, sizeof *heap);
    if (!heap)
        return -1;
    timeouts->heap = heap;
    struct timeout_slot *slots =
        grow(timeouts->slots, &timeouts->slot_capacity, needed, sizeof *slots);
    if (!slots)
        return -1;
    timeouts->slots = slots;
    timeouts->first_free = (uint32_t)timeouts->slot_count++;
    timeouts->free_count = 1;
    slots[timeouts->first_free] = (struct timeout_slot){.generation = 1};
    return 0;
}

/* A handle is a slot's generation and number. Returns the slot, or NULL if the timeout is gone. */
static struct timeout_slot *find(const struct timeouts *timeouts, ioloop_timeout handle) {
    uint32_t number = (uint32_t)handle;
    if (number >= timeouts->slot_count)
        return NULL;
    struct timeout_slot *slot = &timeouts->slots[number];
    return slot->generation == handle >> 32 && slot->callback.function ? slot : NULL;
}

/* Takes a timeout out of the heap, frees its slot and returns its callback. */
static struct callback unschedule(struct timeouts *timeouts, uint32_t number) {
    struct timeout_slot *slot = &timeouts->slots[number];
    struct callback callback = slot->callback;
    if (slot->position < --timeouts->count) /* the last node fills the gap */
        settle(timeouts, slot->position, timeouts->heap[timeouts->count]);
    slot->callback = (struct callback){0};
    if (++slot->generation != 0) { /* after 2^32 uses, its handles would repeat: leave it out */
        slot->position = timeouts->first_free;
        timeouts->first_free = number;
        timeouts->free_count++;
    }
    return callback;
}

/* ---- Setting and running ---- */

static void schedule(struct timeouts *timeouts, uint32_t number, size_t position,
                     int64_t deadline) {
    /* A timeout that is set by another waits for the next turn. It must not sort ahead of the
     * timeouts that are due in this turn. */
    if (timeouts->running && deadline < timeouts->now)
        deadline = timeouts->now;
    timeouts->slots[number].serial = timeouts->next_serial++;
    settle(timeouts, position, (struct timeout_node){deadline, number});
}

ioloop_timeout ioloop_timeouts_add(struct timeouts *timeouts, int64_t deadline,
                                   struct callback callback) {
    if (timeouts->free_count == 0 && add_slot(timeouts) < 0)
        return 0;
    uint32_t number = timeouts->first_free;
    struct timeout_slot *slot = &timeouts->slots[number];
    timeouts->first_free = slot->position;
    timeouts->free_count--;
    slot->callback = callback;
    schedule(timeouts, number, timeouts->count++, deadline);
    return (uint64_t)slot->generation << 32 | number;
}

int ioloop_timeouts_move(struct timeouts *timeouts, ioloop_timeout handle, int64_t deadline) {
    const struct timeout_slot *slot = find(timeouts, handle);
    if (!slot) {
        errno = ENOENT;
        return -1;
    }
    schedule(timeouts, (uint32_t)handle, slot->position, deadline);
    return 0;
}

void ioloop_timeouts_remove(struct timeouts *timeouts, ioloop_timeout handle) {
    if (find(timeouts, handle))
        unschedule(timeouts, (uint32_t)handle);
}

int64_t ioloop_timeouts_next_deadline(const struct timeouts *timeouts) {
    return timeouts->count > 0 ? timeouts->heap[0].deadline : NEVER;
}

/* Each timeout stays in the heap until it runs, because an earlier one may remove it. */
void ioloop_timeouts_run(struct timeouts *timeouts) {
    if (timeouts->count == 0)
        return;
    uint64_t first_new = timeouts->next_serial;
    timeouts->now = ioloop_clock();
    timeouts->running = true;
    while (timeouts->count > 0 && timeouts->heap[0].deadline <= timeouts->now &&
           timeouts->slots[timeouts->heap[0].slot].serial < first_new) {
        struct callback callback = unschedule(timeouts, timeouts->heap[0].slot);
        assert(callback.function); /* NULL only in a free slot, which has no node */
        callback.function(callback.arg);
    }
    timeouts->running = false;
}

void ioloop_timeouts_free(struct timeouts *timeouts) {
    free(timeouts->heap);
    free(timeouts->slots);
}
