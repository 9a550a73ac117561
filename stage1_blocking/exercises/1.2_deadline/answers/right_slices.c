/* Exercise 1.2, another way: one short timeout, and a look at the clock after each recv. It keeps
 * the limit, but wakes 2,000 times a second. */
#include "deadline.h"

#include <errno.h>

ssize_t receive_all(int fd, char *buffer, size_t capacity, int64_t limit) {
    int64_t start = ioloop_clock();
    struct timeval slice = {0, 500};
    if (setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &slice, sizeof slice) < 0)
        return -1;
    for (size_t done = 0; ioloop_clock() - start < limit;) {
        ssize_t got = recv(fd, buffer + done, capacity - done, 0);
        if (got < 0 && errno != EAGAIN)
            return -1;
        done += got > 0 ? (size_t)got : 0;
        if (got == 0 || done == capacity)
            return (ssize_t)done;
    }
    errno = ETIMEDOUT;
    return -1;
}
