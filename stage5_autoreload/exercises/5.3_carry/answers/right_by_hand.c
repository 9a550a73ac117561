/* Exercise 5.3, another way. Each save makes a new file and unlinks it, and the descriptor's number
 * goes in the environment. */
#include "carry.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define VARIABLE "CARRY_FD"

static int saved = -1;

int carry_save(const void *bytes, size_t size) {
    char name[] = "carry-XXXXXX", number[20];
    int fd = mkstemp(name);
    if (fd < 0)
        return -1;
    unlink(name);
    for (size_t written = 0; written < size;) {
        ssize_t count = write(fd, (const char *)bytes + written, size - written);
        if (count < 0) {
            close(fd);
            return -1;
        }
        written += (size_t)count;
    }
    if (saved >= 0)
        close(saved);
    saved = fd;
    snprintf(number, sizeof number, "%d", fd);
    return setenv(VARIABLE, number, 1);
}

void *carry_load(size_t *size) {
    const char *number = getenv(VARIABLE);
    if (!number || saved >= 0)
        return NULL;
    int fd = (int)strtol(number, NULL, 10);
    unsetenv(VARIABLE);
    *size = (size_t)lseek(fd, 0, SEEK_END);
    void *bytes = malloc(*size);
    if (bytes && pread(fd, bytes, *size, 0) != (ssize_t)*size) {
        free(bytes);
        bytes = NULL;
    }
    close(fd);
    return bytes;
}
