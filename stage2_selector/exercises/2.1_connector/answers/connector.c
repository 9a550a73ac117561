/* A selector says only that a call would not block, and a call that fails at once does not
 * block. So "ready" does not mean "succeeded". For `recv` and `send` the call itself tells you.
 * `connect` has already returned, so its result waits in the socket, and `SO_ERROR` collects it.
 *
 * The bug is easy to miss. The first `send` fails, so there is still an error, only the wrong
 * one. But the next address is never tried, and nobody notices until a name has two addresses. */
#include "connector.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

static void try_next(struct connector *connector, int error);

static void writable(int fd, unsigned events, void *arg) {
    (void)events;
    struct connector *connector = arg;
    int error = 0;
    socklen_t size = sizeof error;
    if (getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &size) < 0)
        error = errno;
    selector_unregister(connector->selector, fd);
    if (error == 0) {
        connector->done(fd, 0);
        return;
    }
    close(fd);
    try_next(connector, error);
}

/* `error` is how the address before failed. */
static void try_next(struct connector *connector, int error) {
    while (connector->untried) {
        const struct addrinfo *address = connector->untried;
        connector->untried = address->ai_next;
        int fd = socket(address->ai_family, SOCK_STREAM, 0);
        if (fd >= 0 && selector_prepare_fd(fd) == 0 &&
            (connect(fd, address->ai_addr, address->ai_addrlen) == 0 || errno == EINPROGRESS) &&
            selector_register(connector->selector, fd, SELECTOR_WRITE, writable, connector) == 0)
            return;
        error = errno;
        if (fd >= 0)
            close(fd);
    }
    connector->done(-1, error);
}

void connector_start(struct connector *connector) {
    try_next(connector, 0);
}
