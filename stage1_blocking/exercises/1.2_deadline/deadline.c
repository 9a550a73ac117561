/* Exercise 1.2. README.md has the task. */
#include "deadline.h"

#include <errno.h>

ssize_t receive_all(int fd, char *buffer, size_t capacity, int64_t limit) {
    struct timeval timeout = {limit / SECOND, (suseconds_t)(limit % SECOND / MICROSECOND)};
    if (setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) < 0)
        return -1;

    size_t done = 0;
    while (done < capacity) {
        ssize_t got = recv(fd, buffer + done, capacity - done, 0);
        if (got == 0)
            break;
        if (got < 0 && errno == EAGAIN) /* the socket's timeout ran out */
            errno = ETIMEDOUT;
        if (got < 0)
            return -1;
        done += (size_t)got;
    }
    return (ssize_t)done;
}
