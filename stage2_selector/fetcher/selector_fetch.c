/* Stage 1's fetch, cut into pieces wherever it would have waited:
 *
 *     fetch_get -> connected -> writable -> readable -> finish
 *
 * Each piece does what it can, tells the selector which piece comes next, and returns. */
#include "selector_fetch.h"

#include "nonblocking.h"
#include "resolve.h"

#include <errno.h>
#include <unistd.h>

static selector_handler connected, writable, readable;
static void connect_next(struct fetch *fetch, int error);
static void hang_up(struct fetch *fetch);
static void finish(struct fetch *fetch);

void fetch_get(struct fetch *fetch) {
    struct transfer *transfer = fetch->transfer;
    fetch->fd = -1;
    /* The one step that still blocks. While it does, so does every other fetch. */
    transfer_record(transfer,
                    resolve(transfer->url.host, transfer->url.port, 0, &fetch->addresses));
    fetch->untried = fetch->addresses;
    if (fetch->addresses)
        connect_next(fetch, 0);
    else
        finish(fetch);
}

static void connect_next(struct fetch *fetch, int error) {
    fetch->fd = nonblocking_connect(fetch->transfer, &fetch->untried, error);
    if (fetch->fd < 0)
        finish(fetch);
    else if (selector_register(fetch->selector, fetch->fd, SELECTOR_WRITE, connected, fetch) < 0)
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
        finish(fetch);
    else if (selector_modify(fetch->selector, fd, SELECTOR_READ) < 0)
        fetch_fail(fetch, STATUS_RECEIVE, errno);
    else
        selector_set_handler(fetch->selector, fd, readable, fetch);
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
    selector_unregister(fetch->selector, fetch->fd);
    close(fetch->fd);
    fetch->fd = -1;
}

static void finish(struct fetch *fetch) {
    struct transfer *transfer = fetch->transfer;
    hang_up(fetch);
    if (fetch->addresses)
        freeaddrinfo(fetch->addresses);
    fetch->transfer = NULL;
    fetch->done(transfer, fetch->arg);
}
