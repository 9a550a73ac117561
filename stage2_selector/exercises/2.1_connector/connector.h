/* Connects to one of a list of addresses, through a selector. */
#ifndef EXERCISE_CONNECTOR_H
#define EXERCISE_CONNECTOR_H

#include "selector.h"

#include <netdb.h>
#include <sys/socket.h>
#include <unistd.h>

struct connector {
    struct selector *selector;
    const struct addrinfo *untried; /* the list, which is not empty */

    /* Called once. Either `fd` is a connected socket, which is no longer registered, and `error` is
     * 0. Or every address has failed: `fd` is -1, and `error` is the last one's errno value. */
    void (*done)(int fd, int error);
};

/* The caller has filled in the connector, and goes on to run the selector until `done`. */
void connector_start(struct connector *connector);

/* The check's stubs. They behave as the real calls may: connect can be slow or fail at once,
 * and close can change errno. */
#define connect checked_connect
#define close checked_close
int connect(int fd, const struct sockaddr *address, socklen_t size);
int close(int fd);

#endif
