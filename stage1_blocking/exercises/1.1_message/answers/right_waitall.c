/* Exercise 1.1, another way: MSG_WAITALL has the kernel do the looping. */
#include "message.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdint.h>
#include <sys/socket.h>

ssize_t read_message(int fd, char *buffer, size_t capacity) {
    uint16_t prefix;
    ssize_t got = recv(fd, &prefix, sizeof prefix, MSG_WAITALL);
    if (got <= 0)
        return got;
    if (got == sizeof prefix) {
        if (ntohs(prefix) > capacity) {
            errno = EMSGSIZE;
            return -1;
        }
        got = recv(fd, buffer, ntohs(prefix), MSG_WAITALL);
        if (got < 0 || got == ntohs(prefix))
            return got;
    }
    errno = EPROTO;
    return -1;
}
