/* Exercise 1.1. README.md has the task. */
#include "message.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

ssize_t read_message(int fd, char *buffer, size_t capacity) {
    unsigned char bytes[2 + 65535] = {0};
    ssize_t size = recv(fd, bytes, sizeof bytes, 0);
    if (size <= 0)
        return size;
    size_t length = (size_t)bytes[0] << 8 | bytes[1];
    if (length > capacity) {
        errno = EMSGSIZE;
        return -1;
    }
    memcpy(buffer, bytes + 2, length);
    return (ssize_t)length;
}
