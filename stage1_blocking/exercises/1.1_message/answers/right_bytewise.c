/* Exercise 1.1, another way: one loop reads a byte at a time, and skips a message that is too long.
 */
#include "message.h"

#include <errno.h>
#include <unistd.h>

ssize_t read_message(int fd, char *buffer, size_t capacity) {
    size_t length = 0;
    for (size_t at = 0; at < 2 + length; at++) {
        unsigned char byte;
        ssize_t got = read(fd, &byte, 1);
        if (got < 0 || (got == 0 && at == 0))
            return got;
        if (got == 0) {
            errno = EPROTO;
            return -1;
        }
        if (at < 2)
            length = length * 256 + byte;
        else if (length <= capacity)
            buffer[at - 2] = (char)byte;
    }
    if (length <= capacity)
        return (ssize_t)length;
    errno = EMSGSIZE;
    return -1;
}
