/* The system calls that can be made to fail. A call fails only as its manual says that it can in
 * the state that it is in: a test that invents failures asks for code that nobody needs. */
#include "inside.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

/* A whole wrapper, for a call that either does nothing and returns `failure`, or goes through. */
#define MAY_FAIL(type, name, failure, arguments, ...)                                              \
    WRAP(type, name, __VA_ARGS__) {                                                                \
        return fault(#name) ? (failure) : __real_##name arguments;                                 \
    }

/* ---- Sockets ---- */

MAY_FAIL(int, socket, -1, (family, type, protocol), int family, int type, int protocol)
MAY_FAIL(int, setsockopt, -1, (fd, level, name, value, size), int fd, int level, int name,
         const void *value, socklen_t size)
MAY_FAIL(int, getsockopt, -1, (fd, level, name, value, size), int fd, int level, int name,
         void *value, socklen_t *size)

/* An interrupted connect goes on in the background. */
WRAP(int, connect, int fd, const struct sockaddr *address, socklen_t size) {
    int error = fault("connect");
    if (error && error != EINTR)
        return -1;
    int result = __real_connect(fd, address, size);
    if (!error || (result < 0 && errno != EINPROGRESS))
        return result;
    errno = EINTR;
    return -1;
}

/* A blocking socket says EAGAIN only when its timeout has really run out. */
static int socket_fault(const char *call, int fd) {
    return fault_except(call, fcntl(fd, F_GETFL) & O_NONBLOCK ? 0 : EAGAIN);
}

static size_t shortened(size_t size, int result) {
    return result == SHORT_COUNT && size > 1 ? 1 : size;
}

WRAP(ssize_t, send, int fd, const void *bytes, size_t size, int flags) {
    int result = socket_fault("send", fd);
    return result > 0 ? -1 : __real_send(fd, bytes, shortened(size, result), flags);
}

WRAP(ssize_t, recv, int fd, void *bytes, size_t size, int flags) {
    int result = socket_fault("recv", fd);
    return result > 0 ? -1 : __real_recv(fd, bytes, shortened(size, result), flags);
}

/* ---- Waiting and waking ---- */

MAY_FAIL(int, epoll_create1, -1, (flags), int flags)
MAY_FAIL(int, timerfd_create, -1, (clock, flags), int clock, int flags)
MAY_FAIL(int, epoll_wait, -1, (fd, found, most, timeout), int fd, struct epoll_event *found,
         int most, int timeout)
MAY_FAIL(int, poll, -1, (list, count, timeout), struct pollfd *list, nfds_t count, int timeout)
MAY_FAIL(int, select, -1, (limit, in, out, odd, timeout), int limit, fd_set *in, fd_set *out,
         fd_set *odd, struct timeval *timeout)
MAY_FAIL(int, pipe, -1, (ends), int *ends)
MAY_FAIL(ssize_t, read, -1, (fd, bytes, size), int fd, void *bytes, size_t size)

/* Taking a descriptor off the list needs no memory. */
WRAP(int, epoll_ctl, int epoll, int operation, int fd, struct epoll_event *event) {
    if (operation != EPOLL_CTL_DEL &&
        fault_except("epoll_ctl", operation == EPOLL_CTL_ADD ? 0 : ENOSPC))
        return -1;
    return __real_epoll_ctl(epoll, operation, fd, event);
}

/* ---- Files ---- */

MAY_FAIL(FILE *, fopen, NULL, (path, mode), const char *path, const char *mode)
MAY_FAIL(int, mkstemp, -1, (path), char *path)
MAY_FAIL(int, stat, -1, (path, info), const char *path, struct stat *info)
MAY_FAIL(int, fstat, -1, (fd, info), int fd, struct stat *info)
MAY_FAIL(int, access, -1, (path, mode), const char *path, int mode)
MAY_FAIL(int, chdir, -1, (path), const char *path)
MAY_FAIL(char *, getcwd, NULL, (path, size), char *path, size_t size)
MAY_FAIL(int, setenv, -1, (name, value, replace), const char *name, const char *value, int replace)

WRAP(int, open, const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return fault("open") ? -1 : __real_open(path, flags, mode);
}

WRAP(ssize_t, pread, int fd, void *bytes, size_t size, off_t offset) {
    int result = fault("pread");
    return result > 0 ? -1 : __real_pread(fd, bytes, shortened(size, result), offset);
}

WRAP(ssize_t, pwrite, int fd, const void *bytes, size_t size, off_t offset) {
    int result = fault("pwrite");
    return result > 0 ? -1 : __real_pwrite(fd, bytes, shortened(size, result), offset);
}

/* ---- Standard output ---- */

/* A write to standard output has its own name in the catalogue, since it can fail in more ways. */
WRAP(ssize_t, write, int fd, const void *bytes, size_t size) {
    int result = fault(fd == STDOUT_FILENO ? "output" : "write");
    if (result == PRETEND)
        return (ssize_t)size;
    return result > 0 ? -1 : __real_write(fd, bytes, shortened(size, result));
}
