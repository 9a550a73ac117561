/* Exercise 2.1, another way: one function takes every step, and `untried` moves on only when an
 * address has failed. */
#include "connector.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

/* `fd` is the socket that has become ready, or -1 at the start. */
static void step(int fd, unsigned events, void *arg) {
    (void)events;
    struct connector *connector = arg;
    int error = 0;
    for (; connector->untried; connector->untried = connector->untried->ai_next, fd = -1) {
        const struct addrinfo *address = connector->untried;
        if (fd >= 0) {
            selector_unregister(connector->selector, fd);
            getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error});
            if (error == 0)
                break;
        } else {
            fd = socket(address->ai_family, SOCK_STREAM, 0);
            if (fd >= 0 && selector_prepare_fd(fd) == 0 &&
                (connect(fd, address->ai_addr, address->ai_addrlen) == 0 || errno == EINPROGRESS) &&
                selector_register(connector->selector, fd, SELECTOR_READ | SELECTOR_WRITE, step,
                                  connector) == 0)
                return;
            error = errno;
        }
        if (fd >= 0)
            close(fd);
    }
    connector->done(fd, error);
}

void connector_start(struct connector *connector) {
    step(-1, 0, connector);
}
