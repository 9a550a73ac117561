/* Lab 1: fetches one URL over a blocking socket. */
#include "blocking_fetch.h"

#include "clock.h"
#include "resolve.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

// from step 4
/* Lets the next call sleep only for the time that is left. Returns false if there is none. */
static bool limit_wait(struct transfer *transfer, int fd, int option) {
    if (transfer_check_deadline(transfer, fd))
        return false;
    int64_t left = transfer_time_left(transfer);
    if (left == NEVER)
        return true;
    left += MICROSECOND - 1; /* round up, because a timeout of zero means "for ever" */
    struct timeval timeout = {left / SECOND, (suseconds_t)(left % SECOND / MICROSECOND)};
    setsockopt(fd, SOL_SOCKET, option, &timeout, sizeof timeout);
    return true;
}

// end
// from step 2
/* Whether a send or a recv only stopped waiting, and did not fail. */
static bool can_try_again(int error) {
    // from step 4
    return error == EINTR || error == EAGAIN;
    // before that
    // return error == EINTR;
    // end
}

// end
/* Returns a connected socket, or -1 with errno set. */
static int connect_to(struct transfer *transfer, const struct addrinfo *address) {
    int fd = socket(address->ai_family, address->ai_socktype, address->ai_protocol);
    if (fd < 0)
        return -1;
    // from step 4
    if (!limit_wait(transfer, fd, SO_SNDTIMEO)) {
        close(fd);
        return -1;
    }
    // end
    if (connect(fd, address->ai_addr, address->ai_addrlen) == 0)
        return fd;
    int error = errno;
    close(fd);
    errno = error;
    return -1;
}

/* Returns a connected socket, or fails the transfer and returns -1. */
static int connect_to_any(struct transfer *transfer, const struct addrinfo *address) {
    while (address && !transfer_has_failed(transfer)) {
        int fd = connect_to(transfer, address);
        if (fd >= 0)
            return fd;
        // from step 4
        if (errno != EINTR && errno != EINPROGRESS)
            address = address->ai_next;
        // before that
        // if (errno != EINTR)
        //     address = address->ai_next;
        // end
    }
    transfer_fail(transfer, STATUS_CONNECT, errno);
    return -1;
}

/* Returns true if the whole request was sent. */
static bool send_request(struct transfer *transfer, int fd) {
    // from step 2
    const struct url *url = &transfer->url;
    while (transfer->sent < url->request_size) {
        // from step 4
        if (!limit_wait(transfer, fd, SO_SNDTIMEO))
            return false;
        // end
        ssize_t count = send(fd, url->request + transfer->sent, url->request_size - transfer->sent,
                             MSG_NOSIGNAL);
        if (count >= 0) {
            transfer_count_sent(transfer, (size_t)count);
        } else if (!can_try_again(errno)) {
            transfer_fail(transfer, STATUS_SEND, errno);
            return false;
        }
    }
    return true;
    // before that
    // return false;
    // end
}

/* Returns when the reply is complete, or the transfer has failed. */
static void receive_reply(struct transfer *transfer, int fd) {
    // from step 3
    char buffer[64 * 1024];
    for (;;) {
        // from step 4
        if (!limit_wait(transfer, fd, SO_RCVTIMEO))
            return;
        // end
        ssize_t got = recv(fd, buffer, sizeof buffer, 0);
        if (got >= 0 && !transfer_receive(transfer, buffer, (size_t)got))
            return;
        if (got < 0 && !can_try_again(errno)) {
            transfer_fail(transfer, STATUS_RECEIVE, errno);
            return;
        }
    }
    // end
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
