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

// from step 5
static void fail(struct fetch *fetch, enum status status, int error) {
    transfer_fail(fetch->transfer, status, error);
    fetch_finish(fetch->transfer);
}

// end
/* `error` is how the attempt before this one failed, or 0. */
static void connect_next(struct fetch *fetch, int error) {
    // from step 5
    while (fetch->untried) {
        const struct addrinfo *address = fetch->untried;
        fetch->untried = address->ai_next;
        int fd = socket(address->ai_family, address->ai_socktype, address->ai_protocol);
        fetch->fd = fd;
        if (fd >= 0 && selector_prepare_fd(fd) == 0 &&
            (connect(fd, address->ai_addr, address->ai_addrlen) == 0 || errno == EINPROGRESS) &&
            selector_register(fetch->selector, fd, SELECTOR_WRITE, connected, fetch) == 0)
            return;
        error = errno;
        hang_up(fetch);
    }
    fail(fetch, STATUS_CONNECT, error);
    // before that
    // (void)connected;
    // end
}

static void connected(int fd, unsigned events, void *arg) {
    (void)events;
    // from step 5
    struct fetch *fetch = arg;
    int error;
    socklen_t size = sizeof error;
    if (getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &size) < 0)
        error = errno;
    if (error) {
        hang_up(fetch);
        connect_next(fetch, error);
    } else {
        selector_set_handler(fetch->selector, fd, writable, fetch);
    }
    // before that
    // (void)writable;
    // end
}

// from step 6
/* After a send or a recv has returned -1. */
static void fail_unless_not_yet(struct fetch *fetch, enum status status) {
    if (errno != EAGAIN && errno != EINTR)
        fail(fetch, status, errno);
}

// end
static void writable(int fd, unsigned events, void *arg) {
    (void)events;
    // from step 6
    struct fetch *fetch = arg;
    struct transfer *transfer = fetch->transfer;
    ssize_t count = send(fd, transfer->url.request + transfer->sent,
                         transfer->url.request_size - transfer->sent, MSG_NOSIGNAL);
    if (count < 0) {
        fail_unless_not_yet(fetch, STATUS_SEND);
        return;
    }
    transfer_count_sent(transfer, (size_t)count);
    if (transfer->sent == transfer->url.request_size) {
        selector_modify(fetch->selector, fd, SELECTOR_READ);
        selector_set_handler(fetch->selector, fd, readable, fetch);
    }
    // before that
    // (void)readable;
    // end
}

static void readable(int fd, unsigned events, void *arg) {
    (void)events;
    // from step 6
    struct fetch *fetch = arg;
    // from step 7
    if (!transfer_may_read(fetch->transfer)) {
        selector_modify(fetch->selector, fd, 0);
        return;
    }
    // end
    char buffer[64 * 1024];
    ssize_t got = recv(fd, buffer, sizeof buffer, 0);
    if (got < 0)
        fail_unless_not_yet(fetch, STATUS_RECEIVE);
    else if (!transfer_receive(fetch->transfer, buffer, (size_t)got))
        fetch_finish(fetch->transfer);
    // end
}

void fetch_resume(struct transfer *transfer) {
    // from step 7
    struct fetch *fetch = transfer->fetch;
    selector_modify(fetch->selector, fetch->fd, SELECTOR_READ);
    // end
}

void fetch_finish(struct transfer *transfer) {
    struct fetch *fetch = transfer->fetch;
    hang_up(fetch);
    if (fetch->addresses)
        freeaddrinfo(fetch->addresses);
    free(fetch);
    transfer_end(transfer);
}
