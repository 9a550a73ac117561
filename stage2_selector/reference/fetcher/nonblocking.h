/* Stage 1's steps, made so that none of them waits. Each does what can be done now, and the caller
 * comes back when the socket is ready for more. */
#ifndef NONBLOCKING_H
#define NONBLOCKING_H

#include "transfer.h"

#include <netdb.h>
#include <stdbool.h>

/* For the trace: the URL with any password hidden, or "" if no label is wanted. The next call
 * overwrites it. */
const char *url_label(const struct transfer *transfer);

/* Begins to connect to *untried, or to the first address after it that does not fail at once, and
 * moves *untried past that one. Returns a socket, the caller's to close, which becomes writable
 * when the attempt is over. With no address left, fails the transfer and returns -1. `error` is how
 * the attempt before this one failed, or 0. */
int nonblocking_connect(struct transfer *transfer, const struct addrinfo **untried, int error);

/* How the attempt ended: 0 if the socket is connected, or an errno value. */
int nonblocking_connect_error(int fd);

/* Each returns true while there is more to do, and false once it is done or the transfer failed.
 * nonblocking_receive may pause the transfer. Stop watching the socket then, or the loop spins. */
bool nonblocking_send(struct transfer *transfer, int fd);
bool nonblocking_receive(struct transfer *transfer, int fd);

#endif
