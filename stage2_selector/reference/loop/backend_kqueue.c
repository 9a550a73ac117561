/* The kqueue back end, for macOS and FreeBSD. As with epoll, the kernel keeps the list between
 * waits. Reading and writing are two "filters", which are added and reported separately. */
#include "backend.h"

#if defined(__APPLE__) || defined(__FreeBSD__) || defined(IOLOOP_LIBKQUEUE)

#include "clock.h"
#include "standard_fd.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/event.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* If more are ready, the kernel puts the rest first in line for the next wait. */
enum { BATCH_MAX = 1024 };

struct kqueuer {
    int fd;
    struct kevent found[BATCH_MAX];
    unsigned char for_select[FD_SETSIZE]; /* the events wanted of each one that needs_select */
    int select_count;                     /* how many of those there are */
};

static void *open_kqueue(void) {
    struct kqueuer *kqueuer = calloc(1, sizeof *kqueuer);
    if (!kqueuer)
        return NULL;
    kqueuer->fd = ioloop_above_standard_fds(kqueue());
    if (kqueuer->fd < 0) {
        free(kqueuer);
        return NULL;
    }
    fcntl(kqueuer->fd, F_SETFD, FD_CLOEXEC); /* a fork drops a kqueue, but an exec need not */
    return kqueuer;
}

static void close_kqueue(void *state) {
    struct kqueuer *kqueuer = state;
    close(kqueuer->fd);
    free(kqueuer);
}

static int send_change(struct kqueuer *kqueuer, int fd, unsigned event, unsigned short action) {
    struct kevent change = {
        .ident = (uintptr_t)fd,
        .filter = event == SELECTOR_READ ? EVFILT_READ : EVFILT_WRITE,
        .flags = action,
    };
    return kevent(kqueuer->fd, &change, 1, NULL, 0, NULL);
}

/* Deletes the old filter for `event`, and adds the new one. Closing a descriptor deletes its
 * filters, so the old one may be gone already, and failing to delete it is no error. */
static int change_filter(struct kqueuer *kqueuer, int fd, unsigned event, unsigned before,
                         unsigned after) {
    if (before & event)
        send_change(kqueuer, fd, event, EV_DELETE);
    if (!(after & event) || send_change(kqueuer, fd, event, EV_ADD) == 0)
        return 0;
    /* A device that is always ready, such as /dev/null, is refused with the same error as on epoll.
     */
    if ((errno == EINVAL || errno == ENODEV || errno == EOPNOTSUPP) && !isatty(fd))
        errno = EPERM;
    return -1;
}

/* macOS's kqueue refuses /dev/tty, and never reports the end of a named pipe. select does both.
 * An unnamed pipe is on no device there, and works with kqueue. */
static bool needs_select(int fd) {
#ifdef __FreeBSD__
    (void)fd;
    return false;
#else
    struct stat info;
    return fstat(fd, &info) == 0 &&
           (S_ISFIFO(info.st_mode) ? info.st_dev != 0 : S_ISCHR(info.st_mode) && isatty(fd));
#endif
}

static int change_kqueue(void *state, int fd, unsigned before, unsigned after) {
    struct kqueuer *kqueuer = state;
    if (fd < FD_SETSIZE && kqueuer->fd < FD_SETSIZE) {
        bool was_selected = kqueuer->for_select[fd], is_selected = after && needs_select(fd);
        kqueuer->for_select[fd] = is_selected ? (unsigned char)after : 0;
        kqueuer->select_count += is_selected - was_selected;
        before = was_selected ? 0 : before;
        after = is_selected ? 0 : after;
    }
    if (change_filter(state, fd, SELECTOR_READ, before, after) < 0)
        return -1;
    if (change_filter(state, fd, SELECTOR_WRITE, before, after) == 0)
        return 0;
    int error = errno;
    change_filter(state, fd, SELECTOR_READ, after, before); /* undo the half that worked */
    errno = error;
    return -1;
}

/* EV_EOF alone is an orderly close. With it, fflags holds the socket's error, if there is one. */
static unsigned from_kqueue(const struct kevent *found) {
    unsigned events = found->filter == EVFILT_READ ? SELECTOR_READ : SELECTOR_WRITE;
    return found->flags & EV_EOF && found->fflags != 0 ? events | SELECTOR_ERROR : events;
}

/* A kqueue is readable when it has something to report, so select can wait for the kqueue too. */
static int wait_with_select(struct kqueuer *kqueuer, int64_t timeout, struct selector *selector) {
    fd_set reads, writes;
    FD_ZERO(&reads);
    FD_ZERO(&writes);
    FD_SET(kqueuer->fd, &reads);
    for (int fd = 0; fd < FD_SETSIZE; fd++) {
        if (kqueuer->for_select[fd] & SELECTOR_READ && fcntl(fd, F_GETFD) >= 0)
            FD_SET(fd, &reads);
        if (kqueuer->for_select[fd] & SELECTOR_WRITE && fcntl(fd, F_GETFD) >= 0)
            FD_SET(fd, &writes);
    }
    struct timespec time = {timeout / SECOND, timeout % SECOND};
    if (pselect(FD_SETSIZE, &reads, &writes, NULL, timeout < 0 ? NULL : &time, NULL) < 0)
        return -1;
    for (int fd = 0; fd < FD_SETSIZE; fd++) {
        unsigned events = (FD_ISSET(fd, &reads) ? SELECTOR_READ : 0U) |
                          (FD_ISSET(fd, &writes) ? SELECTOR_WRITE : 0U);
        if (events && fd != kqueuer->fd)
            selector_report(selector, fd, events);
    }
    return 0;
}

static int wait_kqueue(void *state, int64_t timeout, struct selector *selector) {
    struct kqueuer *kqueuer = state;
    if (kqueuer->select_count > 0) {
        if (wait_with_select(kqueuer, timeout, selector) < 0)
            return -1;
        timeout = 0;
    }
    struct timespec time = {timeout / SECOND, timeout % SECOND};
    int count = kevent(kqueuer->fd, NULL, 0, kqueuer->found, BATCH_MAX, timeout < 0 ? NULL : &time);
    for (int i = 0; i < count; i++)
        selector_report(selector, (int)kqueuer->found[i].ident, from_kqueue(&kqueuer->found[i]));
    return count < 0 ? -1 : 0;
}

const struct backend ioloop_kqueue_backend = {"kqueue", open_kqueue, close_kqueue, change_kqueue,
                                              wait_kqueue};

#else
const struct backend ioloop_kqueue_backend = {.name = "kqueue"};
#endif
