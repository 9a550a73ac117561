/* Fetches one URL as a chain of callbacks. */
#ifndef SELECTOR_FETCH_H
#define SELECTOR_FETCH_H

#include "selector.h"
#include "transfer.h"

#include <netdb.h>

/* Stage 1 kept these in local variables. A callback's locals are gone when it returns, so what must
 * last until the next one lives here. transfer->fetch points to it. */
struct fetch {
    struct selector *selector;
    struct transfer *transfer;
    struct addrinfo *addresses;
    const struct addrinfo *untried;
    int fd; /* or -1 */
};

/* Starts the chain on that selector. The chain ends in fetch_finish when the reply is complete or
 * the transfer has failed, which may be before this returns. */
void fetch_get(struct transfer *transfer, void *selector);

/* Watches the socket for READ again, after the transfer was paused. */
void fetch_resume(struct transfer *transfer);

/* Closes the socket, frees the fetch and calls transfer_end. It may be called at any step. */
void fetch_finish(struct transfer *transfer);

#endif
