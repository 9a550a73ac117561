/* Lab 1: fetches one URL over a blocking socket. */
#include "blocking_fetch.h"

#include "clock.h"
#include "resolve.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

/* Returns a connected socket, or fails the transfer and returns -1. */
static int connect_to_any(struct transfer *transfer, const struct addrinfo *address) {
    /* Step 1. */
    return -1;
}

/* Returns true if the whole request was sent. */
static bool send_request(struct transfer *transfer, int fd) {
    /* Step 2. */
    return false;
}

/* Returns when the reply is complete, or the transfer has failed. */
static void receive_reply(struct transfer *transfer, int fd) {
    /* Step 3. */
}

void fetch(struct transfer *transfer) {
    struct addrinfo *addresses;
    transfer_record(transfer, resolve(transfer->url.host, transfer->url.port, 0, &addresses));
    if (!addresses)
        return;
    int fd = connect_to_any(transfer, addresses);
    freeaddrinfo(addresses);
    if (fd < 0)
        return;
    if (send_request(transfer, fd))
        receive_reply(transfer, fd);
    close(fd);
}
