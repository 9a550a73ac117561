/* Everything about fetching one URL except the socket: its request, its deadline, the parser for
 * its reply and the way to the output. Every stage drives a transfer with the same calls, and the
 * stages differ only in how they wait. One thread at a time may use a transfer. */
#ifndef TRANSFER_H
#define TRANSFER_H

#include "options.h"
#include "output.h"
#include "response.h"
#include "status.h"
#include "url.h"

#include <stdbool.h>
#include <stdint.h>

struct transfer {
    struct url url;   /* host, port, request and request_size */
    size_t sent;      /* bytes of the request sent so far; the caller counts them */
    int64_t deadline; /* from --max-time, or NEVER */
    size_t index;     /* which of the URLs this is */
    struct outcome outcome;

    /* The rest is the transfer's own. */
    const struct options *options;
    struct output *output;
    struct response response;
    int64_t started;
};

/* Starts the clock for URL number `index`. Returns false if the URL is bad. Either way, the
 * transfer must not move, and must be ended with transfer_end or transfer_discard. */
bool transfer_begin(struct transfer *transfer, const struct options *options, struct output *output,
                    size_t index);

/* Takes what recv returned: some bytes of the reply, or 0 bytes when the server has closed.
 * Returns true while more are wanted. */
bool transfer_receive(struct transfer *transfer, const char *bytes, size_t size);

/* Records that a step failed with the errno value `error`, or that the time ran out or the user
 * interrupted (`error` is 0). Only the first failure counts. */
void transfer_fail(struct transfer *transfer, enum status status, int error);

/* The same, for a result that brings its own explanation. A success changes nothing. */
void transfer_record(struct transfer *transfer, struct failure failure);

bool transfer_has_failed(const struct transfer *transfer);

/* Reports the outcome and frees what the transfer holds. */
void transfer_end(struct transfer *transfer);

/* Frees without reporting, so that a URL of which nothing has arrived can be begun again. */
void transfer_discard(struct transfer *transfer);

#endif
