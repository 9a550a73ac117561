/* A timeout measures one silence. A deadline is a moment, and it holds however the time is
 * spent. A peer that sends one byte just inside each timeout can hold a connection for ever, by
 * accident or on purpose.
 *
 * Pass deadlines down through your code, and turn one into a timeout only at the call that
 * waits. The event loop does the same: it keeps deadlines, and works out a timeout afresh for
 * each wait. */
#include "deadline.h"

#include <errno.h>

static int wait_no_later_than(int fd, int64_t deadline) {
    int64_t left = deadline - ioloop_clock();
    if (left <= 0) {
        errno = ETIMEDOUT;
        return -1;
    }
    left += MICROSECOND - 1; /* so that a little time does not become 0, which is "for ever" */
    struct timeval timeout = {left / SECOND, (suseconds_t)(left % SECOND / MICROSECOND)};
    return setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
}

ssize_t receive_all(int fd, char *buffer, size_t capacity, int64_t limit) {
    int64_t deadline = ioloop_clock() + limit;
    size_t done = 0;
    while (done < capacity) {
        if (wait_no_later_than(fd, deadline) < 0)
            return -1;
        ssize_t got = recv(fd, buffer + done, capacity - done, 0);
        if (got == 0)
            break;
        if (got < 0 && errno != EAGAIN && errno != EINTR)
            return -1;
        if (got > 0)
            done += (size_t)got;
    }
    return (ssize_t)done;
}
