/* A URL that is in flight (started, and not yet ended) has one of a fixed number of slots. When one
 * URL ends, the next one gets its slot. */
#include "scheduler.h"

#include <errno.h>
#include <stdlib.h>

struct slot {
    struct transfer transfer;    /* first, so that a transfer's address is its slot's */
    struct scheduler *scheduler; /* NULL while the slot is free */
    bool alone;                  /* no other URL was in flight at its start, and none can join it */
    struct slot *next_free;
};

static void advance(void *arg);
static void on_transfer_ended(struct transfer *transfer);

void scheduler_add_option(struct scheduler *scheduler, struct options *options) {
    scheduler->options = options;
    scheduler->parallel_max = 50;
    options_add(options, (struct option_rule){"parallel-max", 0, "URLs in flight; default 50",
                                              .number = &scheduler->parallel_max});
}

static bool prepare_round(struct scheduler *scheduler) {
    const struct options *options = scheduler->options;
    const struct driver *driver = scheduler->driver;
    struct output_hooks hooks = {.resume = driver->resume,
                                 .start_write = driver->start_write,
                                 .written = advance,
                                 .written_arg = scheduler,
                                 .log = scheduler->log,
                                 .log_arg = scheduler->arg};
    size_t most = (size_t)scheduler->parallel_max;
    size_t count = most < options->urls.count ? most : options->urls.count;
    scheduler->slots = calloc(count, sizeof *scheduler->slots);
    scheduler->postponed = calloc(count, sizeof *scheduler->postponed);
    if (!scheduler->slots || !scheduler->postponed)
        return false;
    scheduler->output = output_new(options, hooks);
    if (!scheduler->output)
        return false;
    scheduler->slot_count = scheduler->limit = count;
    scheduler->next_url = scheduler->postponed_count = 0;
    scheduler->free_slots = scheduler->slots;
    for (size_t i = 1; i < count; i++)
        scheduler->slots[i - 1].next_free = &scheduler->slots[i];
    return true;
}

static void free_round(struct scheduler *scheduler) {
    free(scheduler->postponed);
    free(scheduler->slots);
    scheduler->output = NULL;
    scheduler->slot_count = 0;
}

void scheduler_start(struct scheduler *scheduler) {
    if (prepare_round(scheduler)) {
        advance(scheduler);
        return;
    }
    free_round(scheduler);
    scheduler->result = (struct run_result){.status = options_out_of_memory(scheduler->options)};
    if (scheduler->done)
        scheduler->done(scheduler->arg);
}

/* Finds the URL that may start now, if there is one. */
static bool choose_url(struct scheduler *scheduler, size_t *index) {
    if (scheduler->in_flight >= scheduler->limit)
        return false;
    if (scheduler->postponed_count > 0)
        *index = scheduler->postponed[--scheduler->postponed_count];
    else if (scheduler->next_url < scheduler->options->urls.count &&
             output_wants_urls(scheduler->output))
        *index = scheduler->next_url++;
    else
        return false;
    return true;
}

static void start_url(struct scheduler *scheduler, size_t index) {
    static const struct transfer_owner owner = {.has_room = output_has_room,
                                                .space = output_space,
                                                .add_bytes = output_add_bytes,
                                                .flush = output_flush,
                                                .ended = on_transfer_ended};
    struct slot *slot = scheduler->free_slots;
    scheduler->free_slots = slot->next_free;
    scheduler->in_flight++;
    slot->scheduler = scheduler;
    slot->alone = scheduler->limit == 1;
    struct transfer *transfer = &slot->transfer;
    bool is_valid = transfer_begin(transfer, scheduler->options, index, &owner, scheduler->output);
    output_begin(scheduler->output, transfer);
    if (is_valid)
        scheduler->driver->get(transfer, scheduler->arg);
    else
        transfer_end(transfer);
}

/* Does whatever has become possible: has the output print, starts URLs and ends the round. */
static void advance(void *arg) {
    struct scheduler *scheduler = arg;
    /* A fetch that fails at once gets here from inside the loop below. Running that loop again
     * would go one call deeper for each such URL, so it is left to the outer call. */
    scheduler->must_advance_again = true;
    if (scheduler->advancing)
        return;
    scheduler->advancing = true;
    while (scheduler->must_advance_again) {
        scheduler->must_advance_again = false;
        output_advance(scheduler->output);
        for (size_t index; choose_url(scheduler, &index);)
            start_url(scheduler, index);
    }
    scheduler->advancing = false;

    if (output_is_done(scheduler->output)) {
        scheduler_cancel(scheduler); /* some are still in flight only if the output has failed */
        if (scheduler->done)
            scheduler->done(scheduler->arg);
    }
}

/* Whether a URL failed before it sent anything, for lack of a descriptor or a thread (EAGAIN). */
static bool is_out_of_resources(struct failure failure) {
    return (failure.status == STATUS_LOOKUP || failure.status == STATUS_CONNECT) &&
           (failure.error == EMFILE || failure.error == ENFILE || failure.error == EAGAIN);
}

/* A URL that is out of resources is postponed until another URL ends, if another is in flight. */
static void on_transfer_ended(struct transfer *transfer) {
    struct slot *slot = (struct slot *)transfer;
    struct scheduler *scheduler = slot->scheduler;
    bool postpone = is_out_of_resources(transfer->outcome.failure) && !slot->alone;
    if (postpone)
        scheduler->postponed[scheduler->postponed_count++] = transfer->outcome.index;
    if (postpone && scheduler->limit > 1)
        scheduler->limit--;
    output_end(scheduler->output, transfer, postpone);
    slot->scheduler = NULL;
    slot->next_free = scheduler->free_slots;
    scheduler->free_slots = slot;
    scheduler->in_flight--;
    advance(scheduler);
}

bool scheduler_is_running(const struct scheduler *scheduler) {
    return scheduler->output != NULL;
}

struct transfer *scheduler_transfer(const struct scheduler *scheduler, size_t slot) {
    return scheduler->slots[slot].scheduler ? &scheduler->slots[slot].transfer : NULL;
}

void scheduler_cancel(struct scheduler *scheduler) {
    if (!scheduler_is_running(scheduler))
        return;
    scheduler->advancing = true; /* so that no URL starts when these end */
    for (size_t i = 0; i < scheduler->slot_count; i++) {
        struct transfer *transfer = scheduler_transfer(scheduler, i);
        if (transfer) {
            transfer_fail(transfer, STATUS_INTERRUPTED, 0);
            scheduler->driver->finish(transfer);
        }
    }
    scheduler->advancing = false;
    scheduler->result = output_close(scheduler->output);
    free_round(scheduler);
}
