/* Stage 1's fetch, cut into pieces wherever it would have waited:
 *
 *     fetch_get -> connected -> writable -> readable -> fetch_finish
 *
 * Each piece does what it can, tells the selector which piece comes next, and returns. */
#include "selector_fetch.h"

#include "labels.h"
#include "nonblocking.h"
#include "resolve.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static selector_handler connected, writable, readable;
static void connect_next(struct fetch *fetch, int error);
static void close_socket(struct fetch *fetch);
static void fail(struct fetch *fetch, enum status status, int error);

void fetch_get(struct transfer *transfer, void *selector) {
    struct fetch *fetch = malloc(sizeof *fetch);
    if (!fetch) {
        transfer_fail(transfer, STATUS_NO_MEMORY, errno);
        transfer_end(transfer);
        return;
    }
    *fetch = (struct fetch){.selector = selector, .transfer = transfer, .fd = -1};
    transfer->fetch = fetch;
    ioloop_note(url_label(transfer), "looks up the name");
    /* The one step that still blocks. While it does, so does every other fetch. */
    transfer_record(transfer,
                    resolve(transfer->url.host, transfer->url.port, 0, &fetch->addresses));
    fetch->untried = fetch->addresses;
    connect_next(fetch, 0); /* with no address to try, this finishes the fetch */
}

static void connect_next(struct fetch *fetch, int error) {
    fetch->fd = nonblocking_connect(fetch->transfer, &fetch->untried, error);
    if (fetch->fd < 0)
        fetch_finish(fetch->transfer);
    else if (selector_register(fetch->selector, fetch->fd, SELECTOR_WRITE, connected, fetch) < 0)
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
    selector_set_handler(fetch->selector, fd, writable, fetch);
    writable(fd, events, fetch); /* it is writable now, so there is no need to wait and be told */
}

static void writable(int fd, unsigned events, void *arg) {
    (void)events;
    struct fetch *fetch = arg;
    if (nonblocking_send(fetch->transfer, fd))
        return;
    /* Stop asking for WRITE. A socket is nearly always writable, so the wait would never sleep. */
    if (transfer_has_failed(fetch->transfer))
        fetch_finish(fetch->transfer);
    else if (selector_modify(fetch->selector, fd, SELECTOR_READ) < 0)
        fail(fetch, STATUS_RECEIVE, errno);
    else
        selector_set_handler(fetch->selector, fd, readable, fetch);
}

static void readable(int fd, unsigned events, void *arg) {
    (void)events;
    struct fetch *fetch = arg;
    if (!nonblocking_receive(fetch->transfer, fd))
        fetch_finish(fetch->transfer);
    else if (fetch->transfer->paused)
        selector_unregister(fetch->selector, fd);
}

void fetch_resume(struct transfer *transfer) {
    struct fetch *fetch = transfer->fetch;
    selector_unregister(fetch->selector, fetch->fd); /* in case `readable` has not done so yet */
    ioloop_label_fd(fetch->fd, url_label(transfer));
    if (selector_register(fetch->selector, fetch->fd, SELECTOR_READ, readable, fetch) < 0)
        fail(fetch, STATUS_RECEIVE, errno);
}

static void fail(struct fetch *fetch, enum status status, int error) {
    transfer_fail(fetch->transfer, status, error);
    fetch_finish(fetch->transfer);
}

static void close_socket(struct fetch *fetch) {
    if (fetch->fd < 0)
        return;
    selector_unregister(fetch->selector, fetch->fd);
    close(fetch->fd);
    fetch->fd = -1;
}

void fetch_finish(struct transfer *transfer) {
    struct fetch *fetch = transfer->fetch;
    close_socket(fetch);
    if (fetch->addresses)
        freeaddrinfo(fetch->addresses);
    free(fetch);
    transfer_end(transfer);
}
