/* Stage 2's chain, moved onto the loop. A callback brings the addresses, handlers drive the socket,
 * and a timeout can end the fetch at any point.
 *
 *     fetch_get -> resolved -> connected -> writable -> readable -> fetch_finish
 *         `-------------------------- timed_out ----------------------^
 */
#include "loop_fetch.h"

#include "ioloop.h"
#include "labels.h"
#include "nonblocking.h"
#include "resolve.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

struct fetch {
    struct ioloop *loop;
    struct transfer *transfer;
    ioloop_timeout timeout;
    struct lookup *lookup;      /* has the addresses, if the host is a name */
    struct addrinfo *addresses; /* if the host is written in numbers */
    const struct addrinfo *untried;
    int fd;
};

static ioloop_callback timed_out;
static lookup_callback resolved;
static ioloop_handler connected, writable, readable;
static void connect_next(struct fetch *fetch, int error);
static void close_socket(struct fetch *fetch);
static void fail(struct fetch *fetch, enum status status, int error);
static void fetch_finish(struct transfer *transfer);

static bool set_timeout(struct fetch *fetch) {
    int64_t left = transfer_time_left(fetch->transfer);
    if (left == IOLOOP_NEVER)
        return true;
    ioloop_label_next(url_label(fetch->transfer));
    fetch->timeout = ioloop_call_later(fetch->loop, left, timed_out, fetch);
    return fetch->timeout != 0;
}

static void fetch_get(struct transfer *transfer, void *arg) {
    (void)arg;
    struct fetch *fetch = malloc(sizeof *fetch);
    if (!fetch) {
        transfer_fail(transfer, STATUS_NO_MEMORY, errno);
        transfer_end(transfer);
        return;
    }
    *fetch = (struct fetch){.loop = ioloop_instance(), .transfer = transfer, .fd = -1};
    transfer->fetch = fetch;
    if (!set_timeout(fetch)) {
        fail(fetch, STATUS_NO_MEMORY, errno);
        return;
    }
    /* An address written in numbers is only parsed, which cannot block and needs no thread. */
    struct failure failure =
        resolve(transfer->url.host, transfer->url.port, AI_NUMERICHOST, &fetch->addresses);
    if (fetch->addresses)
        resolved(fetch->addresses, failure, fetch);
    else if (!(fetch->lookup = lookup_start(transfer, resolved, fetch)))
        fail(fetch, STATUS_LOOKUP, errno);
}

/* The transfer may still have time, if we have kept it waiting since the timeout was set. */
static void timed_out(void *arg) {
    struct fetch *fetch = arg;
    fetch->timeout = 0;
    lookup_restart_time_if_queued(fetch->lookup);
    if (transfer_check_deadline(fetch->transfer, fetch->fd))
        fetch_finish(fetch->transfer);
    else if (!set_timeout(fetch))
        fail(fetch, STATUS_NO_MEMORY, errno);
}

static void resolved(const struct addrinfo *addresses, struct failure failure, void *arg) {
    struct fetch *fetch = arg;
    fetch->untried = addresses;
    transfer_record(fetch->transfer, failure);
    connect_next(fetch, 0); /* with no address to try, this finishes the fetch */
}

static void connect_next(struct fetch *fetch, int error) {
    fetch->fd = nonblocking_connect(fetch->transfer, &fetch->untried, error);
    if (fetch->fd < 0)
        fetch_finish(fetch->transfer);
    else if (ioloop_add_handler(fetch->loop, fetch->fd, IOLOOP_WRITE, connected, fetch) < 0)
        fail(fetch, STATUS_CONNECT, errno);
}

static void connected(int fd, unsigned events, void *arg) {
    struct fetch *fetch = arg;
    int error = nonblocking_connect_error(fd);
    if (error) {
        close_socket(fetch);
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
        fetch_finish(fetch->transfer);
    else if (ioloop_update_handler(fetch->loop, fd, IOLOOP_READ) < 0)
        fail(fetch, STATUS_RECEIVE, errno);
    else
        ioloop_set_handler(fetch->loop, fd, readable, fetch);
}

static void readable(int fd, unsigned events, void *arg) {
    (void)events;
    struct fetch *fetch = arg;
    if (!nonblocking_receive(fetch->transfer, fd))
        fetch_finish(fetch->transfer);
    else if (fetch->transfer->paused)
        ioloop_remove_handler(fetch->loop, fd);
}

static void fetch_resume(struct transfer *transfer) {
    struct fetch *fetch = transfer->fetch;
    ioloop_remove_handler(fetch->loop, fetch->fd); /* in case `readable` has not done so yet */
    ioloop_label_fd(fetch->fd, url_label(transfer));
    if (ioloop_add_handler(fetch->loop, fetch->fd, IOLOOP_READ, readable, fetch) < 0)
        fail(fetch, STATUS_RECEIVE, errno);
    else if (!fetch->timeout && !set_timeout(fetch)) /* a paused transfer may have none */
        fail(fetch, STATUS_NO_MEMORY, errno);
}

static void fail(struct fetch *fetch, enum status status, int error) {
    transfer_fail(fetch->transfer, status, error);
    fetch_finish(fetch->transfer);
}

static void close_socket(struct fetch *fetch) {
    if (fetch->fd < 0)
        return;
    ioloop_remove_handler(fetch->loop, fetch->fd);
    close(fetch->fd);
    fetch->fd = -1;
}

/* The handler, the timeout and the lookup all point to the fetch. Cancel them before freeing it. */
static void fetch_finish(struct transfer *transfer) {
    struct fetch *fetch = transfer->fetch;
    close_socket(fetch);
    ioloop_remove_timeout(fetch->loop, fetch->timeout);
    lookup_free(fetch->lookup);
    if (fetch->addresses)
        freeaddrinfo(fetch->addresses);
    free(fetch);
    transfer_end(transfer);
}

const struct driver loop_driver = {fetch_get, fetch_resume, fetch_finish, writer_start};

void loop_driver_shutdown(struct scheduler *scheduler) {
    writer_shutdown();
    scheduler_cancel(scheduler);
    lookup_shutdown();
}
