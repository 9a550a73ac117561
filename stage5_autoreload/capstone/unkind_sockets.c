/* Stand-ins for send, recv, write and read, which some parts load into the relay ahead of libc. On
 * a socket they do often what the real ones do rarely: they move only half of the bytes, or fail
 * with EAGAIN or EINTR. */
#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

/* Returns false if the call is to fail. The choices are the same in every run. */
static bool allow(int fd, size_t *size) {
    static uint32_t seed = 1;
    struct stat info;
    if (fstat(fd, &info) < 0 || !S_ISSOCK(info.st_mode))
        return true;
    seed = seed * 1664525 + 1013904223;
    uint32_t choice = seed >> 29;
    if (choice < 2) {
        errno = choice == 0 ? EAGAIN : EINTR;
        return false;
    }
    if (choice < 6)
        *size -= *size / 2;
    return true;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): each libc has its own names */
ssize_t send(int fd, const void *bytes, size_t size, int flags) {
    return allow(fd, &size) ? sendto(fd, bytes, size, flags, NULL, 0) : -1;
}

ssize_t recv(int fd, void *bytes, size_t size, int flags) {
    return allow(fd, &size) ? recvfrom(fd, bytes, size, flags, NULL, NULL) : -1;
}

ssize_t write(int fd, const void *bytes, size_t size) {
    return allow(fd, &size) ? writev(fd, &(struct iovec){(void *)bytes, size}, 1) : -1;
}

ssize_t read(int fd, void *bytes, size_t size) {
    return allow(fd, &size) ? readv(fd, &(struct iovec){bytes, size}, 1) : -1;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
