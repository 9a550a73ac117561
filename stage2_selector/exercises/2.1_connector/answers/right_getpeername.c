/* Exercise 2.1, another way: a socket is connected if it has a peer, and if it has none, recv gives
 * the reason. A connect that succeeds at once skips the selector. */
#include "connector.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

static void give_up_on(struct connector *connector, int fd) {
    int error = errno;
    if (fd >= 0)
        close(fd);
    if (connector->untried)
        connector_start(connector);
    else
        connector->done(-1, error);
}

static void writable(int fd, unsigned events, void *arg) {
    (void)events;
    struct connector *connector = arg;
    selector_unregister(connector->selector, fd);
    struct sockaddr_storage peer;
    socklen_t size = sizeof peer;
    if (getpeername(fd, (struct sockaddr *)&peer, &size) == 0) {
        connector->done(fd, 0);
        return;
    }
    recv(fd, &peer, 1, MSG_PEEK);
    give_up_on(connector, fd);
}

void connector_start(struct connector *connector) {
    const struct addrinfo *address = connector->untried;
    connector->untried = address->ai_next;
    int fd = socket(address->ai_family, address->ai_socktype, address->ai_protocol);
    if (fd < 0 || selector_prepare_fd(fd) < 0) {
        give_up_on(connector, fd);
        return;
    }
    if (connect(fd, address->ai_addr, address->ai_addrlen) == 0)
        connector->done(fd, 0);
    else if (errno != EINPROGRESS ||
             selector_register(connector->selector, fd, SELECTOR_WRITE, writable, connector) < 0)
        give_up_on(connector, fd);
}
