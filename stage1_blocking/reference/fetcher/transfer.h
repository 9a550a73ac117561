/* Everything about fetching one URL except the waiting: its request, its time limit, the parser for
 * its reply and the way to the output. Every stage drives a transfer with the same calls, and the
 * stages differ only in how they wait. One thread uses a transfer from its beginning to its end. */
#ifndef TRANSFER_H
#define TRANSFER_H

#include "options.h"
#include "response.h"
#include "status.h"
#include "url.h"

#include <stdbool.h>
#include <stdint.h>

/* The result of fetching one URL. */
struct outcome {
    size_t index; /* which of the URLs it is */
    struct failure failure;
    int code; /* the HTTP status code */
    uint64_t body_size;
    int64_t elapsed; /* the time that counted towards --max-time */
    int64_t ended_at;
};

struct transfer;

/* The owner is the code that began a transfer. The transfer calls it through these functions. Any
 * of them may be NULL. */
struct transfer_owner {
    bool (*has_room)(struct transfer *transfer); /* may more of the reply be read now? */
    void (*take)(struct transfer *transfer, const char *bytes, size_t size); /* bytes to print */
    void (*flush)(struct transfer *transfer); /* those were all the bytes for now */
    void (*ended)(struct transfer *transfer); /* the outcome is ready */
};

struct transfer {
    struct url url; /* host, port, request and request_size */
    size_t sent;    /* bytes of the request sent so far */
    bool paused;    /* its clock is stopped, because it is waiting for us */
    char *space;    /* after transfer_may_read: where the owner would like the next recv, or NULL */
    struct outcome outcome;
    void *arg;   /* for the owner */
    void *fetch; /* for the code that drives the socket */

    /* Only transfer.c uses the rest. */
    const struct options *options;
    const struct transfer_owner *owner;
    struct response response;
    uint64_t received; /* bytes of the reply */
    uint64_t read_to;  /* once the time is up: where reading stops; otherwise 0 */
    int64_t started, paused_at;
    int64_t progress_at, used_by_then; /* when bytes last went out or came in */
};

/* Starts the clock for URL number `index`. Returns false if the URL is bad. Either way, the
 * transfer must not move, and must be ended with transfer_end. */
bool transfer_begin(struct transfer *transfer, const struct options *options, size_t index,
                    const struct transfer_owner *owner, void *arg);

/* Frees what the transfer holds and tells its owner, who may then free it or use it again. */
void transfer_end(struct transfer *transfer);

/* ---- Sending and receiving ---- */

/* Takes what send returned: that many more bytes of the request have gone. */
void transfer_count_sent(struct transfer *transfer, size_t size);

/* Takes what recv returned: up to TRANSFER_RECEIVE_MAX bytes of the reply, or 0 bytes when the
 * server has closed. Returns true while more are wanted. */
enum { TRANSFER_RECEIVE_MAX = 256 * 1024 };
bool transfer_receive(struct transfer *transfer, const char *bytes, size_t size);

/* ---- Failing ---- */

/* Records that a step failed with the errno value `error`, or that the user interrupted (`error` is
 * 0). It does nothing if the transfer has already failed or has its whole reply. */
void transfer_fail(struct transfer *transfer, enum status status, int error);

/* Records a result that brings its own explanation. A success changes nothing. */
void transfer_record(struct transfer *transfer, struct failure failure);

bool transfer_has_failed(const struct transfer *transfer);

/* ---- The time limit ----
 *
 * Only the server's time counts. Time does not count while this thread is writing output, while the
 * transfer is paused, or while it is held up because the process is stopped (Ctrl-Z). */

int64_t transfer_time_used(const struct transfer *transfer);

/* How long to wait before the next transfer_check_deadline: more than 0, or NEVER. */
int64_t transfer_time_left(const struct transfer *transfer);

/* Returns true if the time is up and the transfer is over. It first reads what has already arrived
 * on `fd`, the socket or -1, so the transfer may have succeeded after all. */
bool transfer_check_deadline(struct transfer *transfer, int fd);

/* These stop and restart the transfer's clock. Calling one twice is harmless. */
void transfer_pause(struct transfer *transfer);
void transfer_resume(struct transfer *transfer);

/* Asks the owner whether there is room for more of the reply. If not, the transfer is paused. */
bool transfer_may_read(struct transfer *transfer);

#endif
