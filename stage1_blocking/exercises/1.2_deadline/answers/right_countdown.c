/* Exercise 1.2, another way: it counts the limit down, in whole milliseconds for the socket, and
 * takes EAGAIN as the end. */
#include "deadline.h"

#include <errno.h>

ssize_t receive_all(int fd, char *buffer, size_t capacity, int64_t limit) {
    char *next = buffer;
    for (int64_t before = ioloop_clock(); limit > 0;) {
        int64_t milliseconds = (limit + MILLISECOND - 1) / MILLISECOND;
        struct timeval timeout = {milliseconds / 1000, (suseconds_t)(milliseconds % 1000 * 1000)};
        if (setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) < 0)
            return -1;
        ssize_t got = recv(fd, next, (size_t)(buffer + capacity - next), 0);
        if (got < 0 && errno == EAGAIN)
            break;
        if (got < 0)
            return -1;
        next += got;
        if (got == 0 || next == buffer + capacity)
            return next - buffer;
        int64_t now = ioloop_clock();
        limit -= now - before;
        before = now;
    }
    errno = ETIMEDOUT;
    return -1;
}
