/* Fetches one URL on the loop. */
#ifndef LOOP_FETCH_H
#define LOOP_FETCH_H

#include "ioloop.h"
#include "lookup.h"
#include "transfer.h"

typedef void fetch_callback(struct transfer *transfer, void *arg);

struct fetch {
    /* The caller sets these four, and leaves the rest zero. */
    struct ioloop *loop;
    struct transfer *transfer; /* NULL again once the fetch is over */
    fetch_callback *done;
    void *arg;

    ioloop_timeout timeout;
    struct lookup *lookup;
    struct addrinfo *addresses;
    const struct addrinfo *untried;
    int fd;
};

/* Starts the chain. `done` is called once, when the reply is complete or the transfer has failed,
 * which may be before this returns. Until then the fetch must not move. */
void fetch_get(struct fetch *fetch);

/* Ends a fetch that is under way, as transfer_fail says, and calls `done`. */
void fetch_fail(struct fetch *fetch, enum status status, int error);

#endif
