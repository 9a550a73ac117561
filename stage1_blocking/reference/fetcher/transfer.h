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
    int64_t elapsed; /* on transfer_clock, less any pause */
    int64_t ended_at;
};

struct transfer;

/* The owner is the code that began a transfer. The transfer calls it through these functions. Any
 * of them may be NULL. */
struct transfer_owner {
    bool (*has_room)(struct transfer *transfer); /* only asks: may more of the reply be read? */
    void (*add_bytes)(struct transfer *transfer, const char *bytes, size_t size); /* to print */
    void (*flush)(struct transfer *transfer);        /* those were all the bytes for now */
    void (*ended)(struct transfer *transfer);        /* the outcome is ready */
    char *(*space)(const struct transfer *transfer); /* only asks: where is that room? */
};

struct transfer {
    struct url url; /* host, port, request and request_size */
    size_t sent;    /* bytes of the request sent so far */
    struct outcome outcome;
    void *arg; /* for the owner */

    /* From stage 2 on. */
    void *fetch; /* for the code that drives the socket */
    bool paused; /* its clock is stopped, because it is waiting for room */
    char *space; /* after transfer_may_read: where the owner would like the next recv, or NULL */

    /* The rest is for the transfer's own bookkeeping. */
    const struct options *options;
    const struct transfer_owner *owner;
    struct response response;
    uint64_t received;          /* bytes of the reply */
    uint64_t read_to;           /* once the time is up: where reading stops; otherwise 0 */
    int64_t started, paused_at; /* on transfer_clock */
    int64_t progress_at;        /* when bytes last went out or came in, on ioloop_clock */
    int64_t extra_time;         /* added to the limit after a SIGSTOP */
};

/* Starts the clock for URL number `index`. Returns false if the URL is bad. Either way, the
 * transfer must not move, and must be ended with transfer_end. */
bool transfer_begin(struct transfer *transfer, const struct options *options, size_t index,
                    const struct transfer_owner *owner, void *arg);

/* Frees what the transfer holds and tells its owner, who may then free it or use it again. */
void transfer_end(struct transfer *transfer);

/* ---- Sending and receiving ---- */

/* Pass what send returned: that many more bytes of the request have gone. */
void transfer_count_sent(struct transfer *transfer, size_t size);

/* Pass what recv returned: up to TRANSFER_RECEIVE_MAX bytes of the reply, or 0 bytes when the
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

/* ---- The time limit (time_limit.c) ---- */

int64_t transfer_time_used(const struct transfer *transfer);

/* How long to wait before the next transfer_check_deadline: more than 0, or NEVER. */
int64_t transfer_time_left(const struct transfer *transfer);

/* Returns true if the time is up, and then the transfer has failed. `fd` is the socket, or -1.
 * While bytes that came in time are waiting there, it returns false, so that they get read. */
bool transfer_check_deadline(struct transfer *transfer, int fd);

/* The clock that times this thread's transfers. After blocking on anything but a server, rewind it
 * to what it read before, so that the wait does not count. */
int64_t transfer_clock(void);
void transfer_clock_rewind(int64_t time);

/* For main. Installs handlers for SIGTSTP and SIGCONT, so that Ctrl-Z stops that clock too. */
void transfer_catch_stop_signals(void);

/* For transfer.c: bytes have just gone out or come in. */
void transfer_note_progress(struct transfer *transfer);

/* ---- Pausing, which stage 2 adds (nonblocking.c) ---- */

/* Asks the owner whether there is room for more of the reply. If not, the transfer is paused. */
bool transfer_may_read(struct transfer *transfer);

/* These stop and restart the transfer's time. Calling one twice is harmless. */
void transfer_pause(struct transfer *transfer);
void transfer_resume(struct transfer *transfer);

#endif
