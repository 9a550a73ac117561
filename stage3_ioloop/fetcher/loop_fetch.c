/* Stage 2's chain, moved onto the loop. It now uses all three kinds of work: a callback brings the
 * addresses, handlers drive the socket, and a timeout can end it at any link.
 *
 *     fetch_get -> resolved -> connected -> writable -> readable -> finish
 *         `-------------------------- timed_out ----------------------^
 */
#include "loop_fetch.h"

#include "nonblocking.h"
#include "resolve.h"

#include <errno.h>
#include <unistd.h>

static ioloop_callback timed_out;
static lookup_callback resolved;
static ioloop_handler connected, writable, readable;
static void connect_next(struct fetch *fetch, int error);
static void hang_up(struct fetch *fetch);
static void finish(struct fetch *fetch);

void fetch_get(struct fetch *fetch) {
    const struct transfer *transfer = fetch->transfer;
    fetch->fd = -1;
    if (transfer->deadline != IOLOOP_NEVER) {
        fetch->timeout = ioloop_add_timeout(fetch->loop, transfer->deadline, timed_out, fetch);
        if (!fetch->timeout) {
            fetch_fail(fetch, STATUS_NO_MEMORY, errno);
            return;
        }
    }
    /* An address written in numbers is only parsed, which cannot block and needs no thread. */
    struct addrinfo *addresses;
    struct failure failure =
        resolve(transfer->url.host, transfer->url.port, AI_NUMERICHOST, &addresses);
    if (addresses)
        resolved(addresses, failure, fetch);
    else if (!(fetch->lookup = lookup_start(fetch->loop, &transfer->url, resolved, fetch)))
        fetch_fail(fetch, STATUS_LOOKUP, errno);
}

static void timed_out(void *fetch) {
    fetch_fail(fetch, STATUS_TIMED_OUT, 0);
}

static void resolved(struct addrinfo *addresses, struct failure failure, void *arg) {
    struct fetch *fetch = arg;
    fetch->lookup = NULL;
    fetch->untried = fetch->addresses = addresses;
    transfer_record(fetch->transfer, failure);
    connect_next(fetch, 0); /* with no address to try, this finishes the fetch */
}

static void connect_next(struct fetch *fetch, int error) {
    fetch->fd = nonblocking_connect(fetch->transfer, &fetch->untried, error);
    if (fetch->fd < 0)
        finish(fetch);
    else if (ioloop_add_handler(fetch->loop, fetch->fd, IOLOOP_WRITE, connected, fetch) < 0)
        fetch_fail(fetch, STATUS_CONNECT, errno);
}

static void connected(int fd, unsigned events, void *arg) {
    struct fetch *fetch = arg;
    int error = nonblocking_connect_error(fd);
    if (error) {
        hang_up(fetch);
        connect_next(fetch, error);
        return;
    }
    ioloop_set_handler(fetch->loop, fd, writable, fetch);
    writable(fd, events, fetch);
}

static void writable(int fd, unsigned events, void *arg) {
    (void)events;
    struct fetch *fetch = arg;
    if (nonblocking_send(fetch->transfer, fd))
        return;
    if (transfer_has_failed(fetch->transfer))
        finish(fetch);
    else if (ioloop_update_handler(fetch->loop, fd, IOLOOP_READ) < 0)
        fetch_fail(fetch, STATUS_RECEIVE, errno);
    else
        ioloop_set_handler(fetch->loop, fd, readable, fetch);
}

static void readable(int fd, unsigned events, void *arg) {
    (void)events;
    struct fetch *fetch = arg;
    if (!nonblocking_receive(fetch->transfer, fd))
        finish(fetch);
}

void fetch_fail(struct fetch *fetch, enum status status, int error) {
    transfer_fail(fetch->transfer, status, error);
    finish(fetch);
}

static void hang_up(struct fetch *fetch) {
    if (fetch->fd < 0)
        return;
    ioloop_remove_handler(fetch->loop, fetch->fd);
    close(fetch->fd);
    fetch->fd = -1;
}

/* Whichever source ends the fetch, the other two may still point at it, and must be called off. */
static void finish(struct fetch *fetch) {
    struct transfer *transfer = fetch->transfer;
    hang_up(fetch);
    ioloop_remove_timeout(fetch->loop, fetch->timeout);
    if (fetch->lookup)
        lookup_cancel(fetch->lookup);
    if (fetch->addresses)
        freeaddrinfo(fetch->addresses);
    fetch->transfer = NULL;
    fetch->done(transfer, fetch->arg);
}
