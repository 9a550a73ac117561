/* Hands out URLs to seats, and takes a seat out of use whenever the system runs short. */
#include "roster.h"

#include "output.h"

#include <errno.h>
#include <stdlib.h>

struct seat {
    struct transfer transfer; /* first, so that a transfer's address is its seat's */
    bool alone;               /* it started with no other URL in flight, and none can join it */
    struct seat *next_free;
};

struct roster {
    const struct options *options;
    struct output *output;
    size_t next_url;   /* the first that has never been begun */
    size_t *postponed; /* a stack of URLs to begin again; never more than there are seats */
    size_t postponed_count;
    size_t in_flight, limit;
    struct seat *first_free;
    struct seat seats[];
};

void roster_add_option(struct options *options, size_t *parallel_max) {
    *parallel_max = 50;
    options_add(options, (struct option_rule){"parallel-max", 0, "URLs in flight; default 50",
                                              .number = parallel_max});
}

size_t roster_seats(const struct options *options, size_t parallel_max) {
    return parallel_max < options->urls.count ? parallel_max : options->urls.count;
}

struct roster *roster_open(const struct options *options, size_t seats) {
    struct roster *roster = calloc(1, sizeof *roster + seats * sizeof(struct seat));
    size_t *postponed = roster ? calloc(seats, sizeof *postponed) : NULL;
    struct output *output = postponed ? output_open(options, seats > 1) : NULL;
    if (!output) {
        free(postponed);
        free(roster);
        return NULL;
    }
    roster->options = options;
    roster->output = output;
    roster->postponed = postponed;
    roster->limit = seats;
    roster->first_free = roster->seats;
    for (size_t i = 1; i < seats; i++)
        roster->seats[i - 1].next_free = &roster->seats[i];
    return roster;
}

static bool has_urls_left(const struct roster *roster) {
    return roster->postponed_count > 0 || roster->next_url < roster->options->urls.count;
}

struct transfer *roster_next(struct roster *roster, size_t *seat_number) {
    while (roster->in_flight < roster->limit && has_urls_left(roster) &&
           !output_is_broken(roster->output)) {
        struct seat *seat = roster->first_free;
        size_t index = roster->postponed_count > 0 ? roster->postponed[--roster->postponed_count]
                                                   : roster->next_url++;
        if (transfer_begin(&seat->transfer, roster->options, roster->output, index)) {
            seat->alone = roster->limit == 1;
            roster->first_free = seat->next_free;
            roster->in_flight++;
            *seat_number = (size_t)(seat - roster->seats);
            return &seat->transfer;
        }
        transfer_end(&seat->transfer);
    }
    return NULL;
}

/* Whether it failed before sending anything, for want of a descriptor or a thread (EAGAIN). */
static bool ran_short(struct failure failure) {
    return (failure.status == STATUS_LOOKUP || failure.status == STATUS_CONNECT) &&
           (failure.error == EMFILE || failure.error == ENFILE || failure.error == EAGAIN);
}

void roster_finish(struct roster *roster, struct transfer *transfer) {
    struct seat *seat = (struct seat *)transfer;
    /* If it ran short with no other URL to blame, waiting would not help. */
    if (ran_short(transfer->outcome.failure) && !seat->alone) {
        roster->postponed[roster->postponed_count++] = transfer->index;
        transfer_discard(transfer);
        if (roster->limit > 1)
            roster->limit--;
    } else {
        transfer_end(transfer);
    }
    seat->next_free = roster->first_free;
    roster->first_free = seat;
    roster->in_flight--;
}

bool roster_is_finished(const struct roster *roster) {
    return (roster->in_flight == 0 && !has_urls_left(roster)) || output_is_broken(roster->output);
}

enum status roster_close(struct roster *roster) {
    enum status status = output_close(roster->output);
    free(roster->postponed);
    free(roster);
    return status;
}
