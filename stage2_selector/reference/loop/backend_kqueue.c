/* The kqueue back end, for macOS and FreeBSD. As with epoll, the kernel keeps the list between
 * waits. Reading and writing are two "filters", which are added and reported separately. */
#include "backend.h"

#if defined(__APPLE__) || defined(__FreeBSD__) || defined(IOLOOP_LIBKQUEUE)

#include "clock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/event.h>
#include <time.h>
#include <unistd.h>

/* If more are ready, the kernel puts the rest first in line for the next wait. */
enum { BATCH_MAX = 1024 };

struct kqueuer {
    int fd;
    struct kevent found[BATCH_MAX];
};

static void *open_kqueue(void) {
    struct kqueuer *kqueuer = malloc(sizeof *kqueuer);
    if (!kqueuer)
        return NULL;
    kqueuer->fd = kqueue();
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

static int change_kqueue(void *state, int fd, unsigned before, unsigned after) {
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

static int wait_kqueue(void *state, int64_t timeout, struct selector *selector) {
    struct kqueuer *kqueuer = state;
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
