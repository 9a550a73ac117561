/* A URL that is in flight (started, and not yet ended) has one of a fixed number of slots. Output
 * must come in argument order, so the URLs take turns to print. The bytes of later URLs wait in the
 * spool, a temporary file. When there is no room for a URL's bytes, it is held: we stop reading its
 * socket, and TCP makes the server wait. */
#include "scheduler.h"

#include "url_label.h"

#include <errno.h>
#include <stdlib.h>

struct slot {
    struct transfer transfer; /* first, so that a transfer's address is its slot's */
    bool in_use, held;
    bool alone; /* it started with no other URL in flight, and none can join it */
    struct slot *next_free;
};

/* What is kept of a URL until it has been printed. */
struct entry {
    struct spool_queue waiting;
    struct outcome outcome;
    int read_error; /* an errno value, if the spool lost some bytes; later ones are then dropped */
    bool postponed, ended;
};

/* ---- The functions that a transfer calls ---- */

static bool has_room(struct transfer *transfer) {
    struct scheduler *scheduler = transfer->arg;
    if (scheduler->options->summary) /* it prints no bytes */
        return true;
    /* A postponed URL is one that found no free descriptor or thread, and waits for another URL to
     * end. If it is next to print, the others must go on even when the spool is full. Otherwise
     * they would all wait for each other. */
    const struct entry *next = &scheduler->entries[scheduler->next_to_print];
    bool prints_next = transfer->outcome.index == scheduler->next_to_print;
    bool room = prints_next ? next->waiting.size == 0 && !printout_is_full(scheduler->printout)
                            : !spool_is_full(&scheduler->spool) || next->postponed;
    if (!room)
        ((struct slot *)transfer)->held = scheduler->some_are_held = true;
    /* A body that is received straight into the printout is not copied. With --include, adding a
     * line of the head could overwrite bytes that are not yet parsed. */
    transfer->space =
        prints_next && !scheduler->options->include ? printout_end(scheduler->printout) : NULL;
    return room;
}

static struct failure spool_failure(int error) {
    return (struct failure){STATUS_OUTPUT, "cannot use a temporary file in TMPDIR", error};
}

static void take(struct transfer *transfer, const char *bytes, size_t size) {
    struct scheduler *scheduler = transfer->arg;
    size_t index = transfer->outcome.index;
    struct entry *entry = &scheduler->entries[index];
    if (entry->read_error)
        transfer_record(transfer, spool_failure(entry->read_error));
    else if (index == scheduler->next_to_print)
        printout_add(scheduler->printout, index, bytes, size);
    else if (spool_append(&scheduler->spool, &entry->waiting, bytes, size) < 0)
        transfer_record(transfer, spool_failure(errno));
}

static void print(struct scheduler *scheduler) {
    if (!scheduler->printing && !printout_is_empty(scheduler->printout))
        scheduler->driver->print(scheduler);
}

static void flush(struct transfer *transfer) {
    struct scheduler *scheduler = transfer->arg;
    print(scheduler);
    if (scheduler->result.output_failed)
        transfer_fail(transfer, STATUS_INTERRUPTED, 0);
}

/* Whether it failed before sending anything, because there was no free descriptor or thread
 * (EAGAIN). */
static bool ran_short(struct failure failure) {
    return (failure.status == STATUS_LOOKUP || failure.status == STATUS_CONNECT) &&
           (failure.error == EMFILE || failure.error == ENFILE || failure.error == EAGAIN);
}

static void ended(struct transfer *transfer) {
    struct scheduler *scheduler = transfer->arg;
    struct slot *slot = (struct slot *)transfer;
    size_t index = transfer->outcome.index;
    /* If it ran short with no other URL in flight, waiting would not help. */
    if (ran_short(transfer->outcome.failure) && !slot->alone) {
        scheduler->postponed[scheduler->postponed_count++] = index;
        scheduler->entries[index].postponed = true;
        if (scheduler->limit > 1)
            scheduler->limit--;
    } else {
        size_t place = scheduler->unordered ? scheduler->ended_count++ : index;
        scheduler->entries[place].outcome = transfer->outcome;
        scheduler->entries[place].ended = true;
    }
    slot->in_use = slot->held = false;
    slot->next_free = scheduler->free_slots;
    scheduler->free_slots = slot;
    scheduler->in_flight--;
    scheduler_advance(scheduler);
}

/* ---- Starting ---- */

/* Finds the URL that may start now, if there is one. */
static bool choose_url(struct scheduler *scheduler, size_t *index) {
    if (scheduler->in_flight >= scheduler->limit || scheduler->result.output_failed)
        return false;
    if (scheduler->postponed_count > 0)
        *index = scheduler->postponed[--scheduler->postponed_count];
    else if (scheduler->next_url < scheduler->options->urls.count &&
             !spool_is_full(&scheduler->spool))
        *index = scheduler->next_url++;
    else
        return false;
    return true;
}

static void start_url(struct scheduler *scheduler, size_t index) {
    static const struct transfer_owner owner = {has_room, take, flush, ended};
    struct slot *slot = scheduler->free_slots;
    scheduler->free_slots = slot->next_free;
    scheduler->in_flight++;
    scheduler->entries[index].postponed = false;
    slot->in_use = true;
    slot->alone = scheduler->limit == 1;
    if (transfer_begin(&slot->transfer, scheduler->options, index, &owner, scheduler))
        scheduler->driver->get(&slot->transfer, scheduler->arg);
    else
        transfer_end(&slot->transfer);
}

static void resume_held(struct scheduler *scheduler) {
    if (!scheduler->some_are_held)
        return;
    scheduler->some_are_held = false; /* has_room sets it again */
    for (size_t i = 0; i < scheduler->slot_count; i++) {
        struct slot *slot = &scheduler->slots[i];
        if (slot->held && transfer_may_read(&slot->transfer)) {
            slot->held = false;
            ioloop_label_next(url_label(&slot->transfer));
            scheduler->driver->resume(&slot->transfer);
        }
    }
}

/* ---- Printing ---- */

/* Moves one piece to the printout: a block from the spool, or the report of a URL that has ended.
 * Returns false if there is none to move. */
static bool add_next_piece(struct scheduler *scheduler) {
    if (scheduler->next_to_print == scheduler->options->urls.count ||
        scheduler->result.output_failed)
        return false;
    struct entry *entry = &scheduler->entries[scheduler->next_to_print];
    if (entry->waiting.size > 0) {
        char block[SPOOL_BLOCK];
        ssize_t size = spool_take(&scheduler->spool, &entry->waiting, block);
        if (size < 0)
            entry->read_error = errno;
        if (!entry->read_error)
            printout_add(scheduler->printout, scheduler->next_to_print, block, (size_t)size);
        return true;
    }
    if (!entry->ended)
        return false;
    if (entry->read_error)
        entry->outcome.failure = spool_failure(entry->read_error);
    if (scheduler->report)
        scheduler->report(scheduler->printout, &entry->outcome, scheduler->arg);
    else
        printout_report(scheduler->printout, &entry->outcome);
    scheduler->next_to_print++;
    return true;
}

static void print_in_order(struct scheduler *scheduler) {
    do {
        if (printout_is_full(scheduler->printout))
            print(scheduler);
    } while (!printout_is_full(scheduler->printout) && add_next_piece(scheduler));
    print(scheduler);
}

/* ---- The round ---- */

void scheduler_add_option(struct scheduler *scheduler, struct options *options) {
    scheduler->options = options;
    scheduler->parallel_max = 50;
    options_add(options, (struct option_rule){"parallel-max", 0, "URLs in flight; default 50",
                                              .number = &scheduler->parallel_max});
}

static void free_round(struct scheduler *scheduler) {
    spool_close(&scheduler->spool);
    free(scheduler->printout);
    free(scheduler->entries);
    free(scheduler->postponed);
    free(scheduler->slots);
    scheduler->slot_count = 0;
}

static bool prepare_round(struct scheduler *scheduler) {
    const struct options *options = scheduler->options;
    size_t most = (size_t)scheduler->parallel_max;
    size_t count = most < options->urls.count ? most : options->urls.count;
    scheduler->slots = calloc(count, sizeof *scheduler->slots);
    scheduler->postponed = calloc(count, sizeof *scheduler->postponed);
    scheduler->entries = calloc(options->urls.count, sizeof *scheduler->entries);
    scheduler->printout = printout_new(options);
    if (!scheduler->slots || !scheduler->postponed || !scheduler->entries || !scheduler->printout)
        return false;
    scheduler->slot_count = scheduler->limit = count;
    scheduler->next_url = scheduler->next_to_print = scheduler->ended_count =
        scheduler->postponed_count = 0;
    scheduler->free_slots = scheduler->slots;
    for (size_t i = 1; i < count; i++)
        scheduler->slots[i - 1].next_free = &scheduler->slots[i];
    /* Take the spool's descriptor before the sockets take them all. If that fails, only a URL that
     * has to wait will fail, and it will say why. */
    if (!options->summary && options->urls.count > 1)
        spool_open(&scheduler->spool);
    return true;
}

void scheduler_start(struct scheduler *scheduler) {
    scheduler->result = (struct run_result){0};
    if (prepare_round(scheduler)) {
        scheduler_advance(scheduler);
        return;
    }
    free_round(scheduler);
    scheduler->result.status = options_out_of_memory(scheduler->options);
    if (scheduler->done)
        scheduler->done(scheduler->arg);
}

void scheduler_advance(struct scheduler *scheduler) {
    /* A fetch that fails at once gets here from inside the loop below. Running that loop again
     * would go one call deeper for each such URL, so it is left to the outer call. */
    scheduler->must_advance_again = true;
    if (scheduler->advancing)
        return;
    scheduler->advancing = true;
    while (scheduler->must_advance_again) {
        scheduler->must_advance_again = false;
        print_in_order(scheduler);
        for (size_t index; choose_url(scheduler, &index);)
            start_url(scheduler, index);
        resume_held(scheduler);
    }
    scheduler->advancing = false;

    bool all_printed = scheduler->next_to_print == scheduler->options->urls.count;
    if ((all_printed || scheduler->result.output_failed) && !scheduler->printing) {
        scheduler_cancel(scheduler); /* some are still in flight only if the output has failed */
        if (scheduler->done)
            scheduler->done(scheduler->arg);
    }
}

bool scheduler_is_running(const struct scheduler *scheduler) {
    return scheduler->slot_count > 0;
}

struct transfer *scheduler_transfer(const struct scheduler *scheduler, size_t slot) {
    return scheduler->slots[slot].in_use ? &scheduler->slots[slot].transfer : NULL;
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
    while (scheduler->next_to_print < scheduler->next_url && !scheduler->result.output_failed) {
        if (printout_is_full(scheduler->printout))
            printout_write(scheduler->printout, &scheduler->result);
        else if (!add_next_piece(scheduler))
            scheduler->next_to_print++; /* it was postponed, and has nothing to print */
    }
    printout_write(scheduler->printout, &scheduler->result);
    free_round(scheduler);
}
