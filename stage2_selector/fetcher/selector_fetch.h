/* Fetches one URL as a chain of callbacks. */
#ifndef SELECTOR_FETCH_H
#define SELECTOR_FETCH_H

#include "selector.h"
#include "transfer.h"

#include <netdb.h>

typedef void fetch_callback(struct transfer *transfer, void *arg);

/* Stage 1 kept these in local variables. A callback's locals are gone when it returns, so what must
 * last until the next one lives here. */
struct fetch {
    /* The caller sets these four. */
    struct selector *selector;
    struct transfer *transfer; /* NULL again once the fetch is over */
    fetch_callback *done;
    void *arg;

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
