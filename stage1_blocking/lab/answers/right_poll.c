/* Another design: the socket does not block, and one function does all the waiting, in poll. */
#include "blocking_fetch.h"

#include "clock.h"
#include "resolve.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

static bool await(struct transfer *transfer, int fd, short events) {
    while (!transfer_check_deadline(transfer, fd)) {
        int64_t left = transfer_time_left(transfer);
        struct pollfd entry = {fd, events, 0};
        if (poll(&entry, 1, left > 60 * SECOND ? 60000 : (int)(left / MILLISECOND) + 1) > 0)
            return true;
    }
    return false;
}

static int connect_to_any(struct transfer *transfer, const struct addrinfo *address) {
    int error = 0;
    for (; address && !transfer_has_failed(transfer); address = address->ai_next) {
        int fd = socket(address->ai_family, SOCK_STREAM, 0);
        socklen_t size = sizeof error;
        bool is_done = fd >= 0 && fcntl(fd, F_SETFL, O_NONBLOCK) == 0 &&
                       connect(fd, address->ai_addr, address->ai_addrlen) == 0;
        error = is_done ? 0 : errno;
        if (error == EINPROGRESS && await(transfer, fd, POLLOUT))
            getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &size);
        if (!error)
            return fd;
        if (fd >= 0)
            close(fd);
    }
    transfer_fail(transfer, STATUS_CONNECT, error);
    return -1;
}

static bool send_request(struct transfer *transfer, int fd) {
    size_t left = transfer->url.request_size;
    while (left > 0 && !transfer_has_failed(transfer) && await(transfer, fd, POLLOUT)) {
        ssize_t count = send(fd, transfer->url.request + transfer->sent, left, MSG_NOSIGNAL);
        if (count > 0)
            transfer_count_sent(transfer, (size_t)count);
        else if (errno != EINTR && errno != EAGAIN)
            transfer_fail(transfer, STATUS_SEND, errno);
        left = transfer->url.request_size - transfer->sent;
    }
    return left == 0;
}

static void receive_reply(struct transfer *transfer, int fd) {
    char buffer[1000];
    for (bool more = true; more && !transfer_has_failed(transfer) && await(transfer, fd, POLLIN);) {
        ssize_t got = recv(fd, buffer, sizeof buffer, 0);
        if (got >= 0)
            more = transfer_receive(transfer, buffer, (size_t)got);
        else if (errno != EINTR && errno != EAGAIN)
            transfer_fail(transfer, STATUS_RECEIVE, errno);
    }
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
