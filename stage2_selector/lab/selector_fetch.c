/* Lab 2, steps 5 to 7: one fetch, as a chain of callbacks.
 *
 *     fetch_get -> connect_next -> connected -> writable -> readable -> fetch_finish
 */
#include "selector_fetch.h"

#include "resolve.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

static void connect_next(struct fetch *fetch, int error);
static selector_handler connected, writable, readable; /* `arg` is the fetch */

void fetch_get(struct transfer *transfer, void *selector) {
    struct fetch *fetch = malloc(sizeof *fetch);
    if (!fetch) {
        transfer_fail(transfer, STATUS_NO_MEMORY, errno);
        transfer_end(transfer);
        return;
    }
    *fetch = (struct fetch){.selector = selector, .transfer = transfer, .fd = -1};
    transfer->fetch = fetch;
    transfer_record(transfer,
                    resolve(transfer->url.host, transfer->url.port, 0, &fetch->addresses));
    fetch->untried = fetch->addresses; /* NULL if the lookup failed */
    connect_next(fetch, 0);
}

/* Gets rid of the socket, if there is one. This may change errno. */
static void hang_up(struct fetch *fetch) {
    if (fetch->fd < 0)
        return;
    selector_unregister(fetch->selector, fetch->fd); /* harmless if it is not registered */
    close(fetch->fd);
    fetch->fd = -1;
}

/* `error` is how the attempt before this one failed, or 0. */
static void connect_next(struct fetch *fetch, int error) {
    /* Step 5. */
    (void)connected;
}

static void connected(int fd, unsigned events, void *arg) {
    /* Step 5. */
    (void)writable;
}

static void writable(int fd, unsigned events, void *arg) {
    /* Step 6. */
    (void)readable;
}

static void readable(int fd, unsigned events, void *arg) {
    /* Steps 6 and 7. */
}

void fetch_resume(struct transfer *transfer) {
    /* Step 7. The fetch is transfer->fetch. */
}

void fetch_finish(struct transfer *transfer) {
    struct fetch *fetch = transfer->fetch;
    hang_up(fetch);
    if (fetch->addresses)
        freeaddrinfo(fetch->addresses);
    free(fetch);
    transfer_end(transfer);
}
