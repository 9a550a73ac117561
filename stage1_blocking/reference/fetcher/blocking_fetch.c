/* Fetches one URL in four steps: look up the host, connect, send the request, receive the reply.
 * Each step blocks: the kernel puts the thread to sleep until the step can go on. */
#include "blocking_fetch.h"

#include "clock.h"
#include "resolve.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

/* A socket's timeout limits one call, and --max-time limits the whole fetch. So before each call
 * the timeout is set again, to the time that is left. Returns false if the transfer is over. */
static bool limit_wait(struct transfer *transfer, int fd, int option) {
    if (transfer_check_deadline(transfer, fd))
        return false;
    int64_t left = transfer_time_left(transfer);
    if (left == NEVER)
        return true;
    left += MICROSECOND - 1; /* round up, because a timeout of zero means "for ever" */
    struct timeval timeout = {left / SECOND, (suseconds_t)(left % SECOND / MICROSECOND)};
    /* macOS refuses with EINVAL once the server has closed, but then the next call will not
     * wait. */
    return setsockopt(fd, SOL_SOCKET, option, &timeout, sizeof timeout) == 0 || errno == EINVAL;
}

/* Whether a call only stopped waiting, for a signal or the socket's timeout, and did not fail. */
static bool stopped_waiting(int error) {
    return error == EINTR || error == EAGAIN;
}

/* Returns a connected socket, or -1 with errno set. */
static int connect_to(struct transfer *transfer, const struct addrinfo *address) {
    int fd = socket(address->ai_family, address->ai_socktype, address->ai_protocol);
    if (fd < 0)
        return -1;
    if (limit_wait(transfer, fd, SO_SNDTIMEO) &&
        connect(fd, address->ai_addr, address->ai_addrlen) == 0)
        return fd;
    int error = errno;
    close(fd); /* after a failed connect, a socket cannot be used again */
    errno = error;
    return -1;
}

/* A name may have several addresses, and the server need not listen on all of them. */
static int connect_to_any(struct transfer *transfer, const struct addrinfo *address) {
    while (address && !transfer_has_failed(transfer)) {
        int fd = connect_to(transfer, address);
        if (fd >= 0)
            return fd;
        if (errno != EINTR && errno != EINPROGRESS) /* these two only mean "stopped waiting" */
            address = address->ai_next;
    }
    transfer_fail(transfer, STATUS_CONNECT, errno);
    return -1;
}

/* send may take only some of the bytes. MSG_NOSIGNAL makes a closed connection an error, where it
 * would otherwise kill the process with SIGPIPE. */
static bool send_request(struct transfer *transfer, int fd) {
    const struct url *url = &transfer->url;
    while (limit_wait(transfer, fd, SO_SNDTIMEO)) {
        ssize_t size = send(fd, url->request + transfer->sent, url->request_size - transfer->sent,
                            MSG_NOSIGNAL);
        if (size < 0 && !stopped_waiting(errno))
            break;
        if (size > 0)
            transfer_count_sent(transfer, (size_t)size);
        if (transfer->sent == url->request_size)
            return true;
    }
    transfer_fail(transfer, STATUS_SEND, errno);
    return false;
}

/* recv returns whatever has arrived: one byte, half a header or the whole reply. Only the parser
 * can tell when the reply is complete. */
static void receive_reply(struct transfer *transfer, int fd) {
    char buffer[64 * 1024];
    while (limit_wait(transfer, fd, SO_RCVTIMEO)) {
        ssize_t size = recv(fd, buffer, sizeof buffer, 0);
        if (size < 0 && !stopped_waiting(errno))
            break;
        if (size >= 0 && !transfer_receive(transfer, buffer, (size_t)size))
            return;
    }
    transfer_fail(transfer, STATUS_RECEIVE, errno);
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
