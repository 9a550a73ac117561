/* The calls on a non-blocking socket. Where a blocking call would sleep, these fail at once with
 * EINPROGRESS or EAGAIN, which mean "not yet". A read is also put off while there is no room for
 * its bytes. */
#include "nonblocking.h"

#include "labels.h"
#include "selector.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

const char *url_label(const struct transfer *transfer) {
    static char shown[URL_SHOWN_SIZE];
    if (!ioloop_labels_wanted())
        return "";
    return url_show(transfer->options->urls.items[transfer->outcome.index], shown);
}

static int begin_connect(const struct addrinfo *address) {
    int fd = socket(address->ai_family, address->ai_socktype, address->ai_protocol);
    if (fd < 0)
        return -1;
    /* After EINTR too, the kernel goes on connecting. */
    if (selector_prepare_fd(fd) == 0 && (connect(fd, address->ai_addr, address->ai_addrlen) == 0 ||
                                         errno == EINPROGRESS || errno == EINTR))
        return fd;
    int error = errno;
    close(fd);
    errno = error;
    return -1;
}

int nonblocking_connect(struct transfer *transfer, const struct addrinfo **untried, int error) {
    /* If we have run out of descriptors, the next address would fail too, so do not try it. */
    while (*untried && error != EMFILE && error != ENFILE) {
        int fd = begin_connect(*untried);
        *untried = (*untried)->ai_next;
        if (fd >= 0) {
            ioloop_label_fd(fd, url_label(transfer));
            return fd;
        }
        error = errno;
    }
    transfer_fail(transfer, STATUS_CONNECT, error);
    return -1;
}

/* Writable does not mean connected. A socket also becomes writable when the attempt fails. */
int nonblocking_connect_error(int fd) {
    int error = 0;
    socklen_t size = sizeof error;
    return getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &size) < 0 ? errno : error;
}

/* Even a socket that was reported ready may say "not yet". Any other error ends the transfer. */
static bool can_try_again(struct transfer *transfer, enum status step) {
    if (errno == EAGAIN || errno == EINTR)
        return true;
    transfer_fail(transfer, step, errno);
    return false;
}

bool nonblocking_send(struct transfer *transfer, int fd) {
    const struct url *url = &transfer->url;
    ssize_t size =
        send(fd, url->request + transfer->sent, url->request_size - transfer->sent, MSG_NOSIGNAL);
    if (size < 0)
        return can_try_again(transfer, STATUS_SEND);
    transfer_count_sent(transfer, (size_t)size);
    return transfer->sent < url->request_size;
}

void transfer_pause(struct transfer *transfer) {
    if (!transfer->paused)
        transfer->paused_at = transfer_clock();
    transfer->paused = true;
}

void transfer_resume(struct transfer *transfer) {
    if (transfer->paused)
        transfer->started += transfer_clock() - transfer->paused_at;
    transfer->paused = false;
}

bool transfer_may_read(struct transfer *transfer) {
    const struct transfer_owner *owner = transfer->owner;
    if (owner->has_room && !owner->has_room(transfer)) {
        transfer_pause(transfer);
        return false;
    }
    transfer_resume(transfer);
    transfer->space = owner->space ? owner->space(transfer) : NULL;
    return true;
}

/* One recv, and not a loop of them, so that a fast server cannot keep the other sockets waiting.
 * Only one handler runs at a time, so they can all share a buffer. */
bool nonblocking_receive(struct transfer *transfer, int fd) {
    static char shared[TRANSFER_RECEIVE_MAX];
    if (!transfer_may_read(transfer))
        return true;
    char *buffer = transfer->space ? transfer->space : shared;
    ssize_t size = recv(fd, buffer, TRANSFER_RECEIVE_MAX, 0);
    if (size < 0)
        return can_try_again(transfer, STATUS_RECEIVE);
    return transfer_receive(transfer, buffer, (size_t)size);
}
