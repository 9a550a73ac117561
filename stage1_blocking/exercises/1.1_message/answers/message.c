/* A TCP connection carries bytes, and keeps no record of where one `send` ended and the next
 * began. So a message can arrive in several pieces, and several can arrive in one. Every
 * protocol needs its own way to mark the ends, and every reader needs a loop.
 *
 * Asking for exactly what is needed costs two calls for each message. Stage 1's reference
 * program takes the other way: it reads whatever has come, and a parser keeps what is left over.
 * That way still works when a call must not block. */
#include "message.h"

#include <errno.h>
#include <sys/socket.h>

static ssize_t fail(int error) {
    errno = error;
    return -1;
}

/* Returns `size`, or fewer if the connection closed first, or -1. */
static ssize_t read_exactly(int fd, void *buffer, size_t size) {
    size_t done = 0;
    while (done < size) {
        ssize_t got = recv(fd, (char *)buffer + done, size - done, 0);
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return -1;
        if (got > 0)
            done += (size_t)got;
    }
    return (ssize_t)done;
}

ssize_t read_message(int fd, char *buffer, size_t capacity) {
    unsigned char prefix[2];
    ssize_t got = read_exactly(fd, prefix, 2);
    if (got <= 0)
        return got;
    if (got < 2)
        return fail(EPROTO);
    size_t length = (size_t)prefix[0] << 8 | prefix[1];
    if (length > capacity)
        return fail(EMSGSIZE);
    got = read_exactly(fd, buffer, length);
    return got >= 0 && (size_t)got < length ? fail(EPROTO) : got;
}
