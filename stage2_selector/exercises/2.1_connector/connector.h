/* Connects to one of a list of addresses, through a selector. */
#ifndef EXERCISE_CONNECTOR_H
#define EXERCISE_CONNECTOR_H

#include "selector.h"

#include <netdb.h>

struct connector {
    struct selector *selector;
    const struct addrinfo *untried; /* the list, which is not empty */

    /* Called once. Either `fd` is a connected socket, which is no longer registered, and `error` is
     * 0. Or every address has failed: `fd` is -1, and `error` is the last one's errno value. */
    void (*done)(int fd, int error);
};

/* The caller has filled in the connector, and goes on to run the selector until `done`. */
void connector_start(struct connector *connector);

#endif
