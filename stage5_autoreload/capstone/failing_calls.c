/* Stand-ins for send, write and shutdown, which one part loads into the relay ahead of libc.
 * shutdown always fails. For the others, the first byte chooses what happens on a socket: with an N
 * the call fails with EPIPE now. With an L it fails later: first with EAGAIN, and then with EPIPE.
 */
#include <errno.h>
#include <stdbool.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

static bool fails(int fd, const char *bytes, size_t size) {
    static bool is_put_off;
    struct stat info;
    if (size == 0 || (*bytes != 'N' && *bytes != 'L') || fstat(fd, &info) < 0 ||
        !S_ISSOCK(info.st_mode))
        return false;
    is_put_off = *bytes == 'L' && !is_put_off;
    errno = is_put_off ? EAGAIN : EPIPE;
    return true;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): each libc has its own names */
ssize_t send(int fd, const void *bytes, size_t size, int flags) {
    return fails(fd, bytes, size) ? -1 : sendto(fd, bytes, size, flags, NULL, 0);
}

ssize_t write(int fd, const void *bytes, size_t size) {
    return fails(fd, bytes, size) ? -1 : writev(fd, &(struct iovec){(void *)bytes, size}, 1);
}

int shutdown(int fd, int how) {
    (void)fd;
    (void)how;
    errno = ENOTCONN;
    return -1;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
