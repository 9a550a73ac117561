/* The epoll back end, for Linux. The kernel keeps the list of descriptors between waits and hands
 * back only the ready ones, so idle descriptors cost nothing.
 *
 * An entry in that list belongs to an open file, and lasts until every descriptor of the file is
 * closed. If a program closes a watched descriptor while a duplicate exists (from dup or fork), the
 * entry is stale: it still reports events, and no call can remove it. So each entry carries a
 * version. When an old version is reported, the next wait makes a new list. */
#include "backend.h"

#ifdef __linux__

#include "clock.h"
#include "grow.h"
#include "standard_fd.h"

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

/* If more are ready, the kernel puts the rest first in line for the next wait. */
enum { BATCH_MAX = 1024 };

/* What the kernel's list should hold for one descriptor. */
struct entry {
    uint16_t events;
    uint16_t version; /* goes up with each change */
};

/* The kernel keeps these eight bytes with an entry, and gives them back with each event. */
struct tag {
    int32_t fd;
    uint32_t version;
};

struct epoller {
    int fd;
    int timer; /* epoll_wait counts in milliseconds, so a timerfd in the list times the waits */
    bool timer_set;
    bool needs_new_list;
    struct entry *entries; /* indexed by descriptor */
    size_t entry_count, entry_capacity;
    struct epoll_event found[BATCH_MAX];
};

static void close_epoll(void *state) {
    struct epoller *epoller = state;
    if (epoller->timer >= 0)
        close(epoller->timer);
    if (epoller->fd >= 0)
        close(epoller->fd);
    free(epoller->entries);
    free(epoller);
}

static int tell_kernel(struct epoller *epoller, int operation, int fd, struct entry entry) {
    struct epoll_event event = {
        .events = (entry.events & SELECTOR_READ ? EPOLLIN : 0U) |
                  (entry.events & SELECTOR_WRITE ? EPOLLOUT : 0U),
    };
    struct tag tag = {fd, entry.version};
    memcpy(&event.data, &tag, sizeof tag);
    return epoll_ctl(epoller->fd, operation, fd, &event);
}

/* If `fd` was closed and opened again, the kernel may disagree about whether it is in the list. */
static int add_or_modify(struct epoller *epoller, int fd, bool is_listed, struct entry entry) {
    if (tell_kernel(epoller, is_listed ? EPOLL_CTL_MOD : EPOLL_CTL_ADD, fd, entry) == 0)
        return 0;
    if (errno != ENOENT && errno != EEXIST)
        return -1;
    return tell_kernel(epoller, is_listed ? EPOLL_CTL_ADD : EPOLL_CTL_MOD, fd, entry);
}

static int change_epoll(void *state, int fd, unsigned before, unsigned after) {
    struct epoller *epoller = state;
    struct entry *entries =
        grow(epoller->entries, &epoller->entry_capacity, (size_t)fd + 1, sizeof *entries);
    if (!entries)
        return -1;
    epoller->entries = entries;
    while (epoller->entry_count <= (size_t)fd)
        entries[epoller->entry_count++] = (struct entry){0};

    struct entry entry = {(uint16_t)after, (uint16_t)(entries[fd].version + 1)};
    if (!after)
        tell_kernel(epoller, EPOLL_CTL_DEL, fd, entry); /* it fails only if `fd` was closed */
    else if (add_or_modify(epoller, fd, before != 0, entry) < 0)
        return -1;
    entries[fd] = entry;
    return 0;
}

/* The old list is closed first, so that this works when there is no free descriptor. */
static int make_new_list(struct epoller *epoller) {
    if (epoller->fd >= 0)
        close(epoller->fd);
    epoller->fd = ioloop_above_standard_fds(epoll_create1(EPOLL_CLOEXEC));
    if (epoller->fd < 0)
        return -1;
    for (int fd = 0; (size_t)fd < epoller->entry_count; fd++) {
        struct entry entry = epoller->entries[fd];
        if (entry.events && tell_kernel(epoller, EPOLL_CTL_ADD, fd, entry) < 0 &&
            (errno == ENOMEM || errno == ENOSPC)) /* any other error means that `fd` was closed */
            return -1;
    }
    epoller->needs_new_list = false;
    return 0;
}

static void *open_epoll(void) {
    struct epoller *epoller = calloc(1, sizeof *epoller);
    if (!epoller)
        return NULL;
    epoller->fd = ioloop_above_standard_fds(epoll_create1(EPOLL_CLOEXEC));
    epoller->timer = epoller->fd < 0
                         ? -1
                         : ioloop_above_standard_fds(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC));
    if (epoller->timer >= 0 && change_epoll(epoller, epoller->timer, 0, SELECTOR_READ) == 0)
        return epoller;
    int error = errno;
    close_epoll(epoller);
    errno = error;
    return NULL;
}

/* The timer becomes readable after `delay`, or never if that is 0. Setting it also clears an
 * earlier expiry, so it never needs to be read. */
static int set_timer(struct epoller *epoller, int64_t delay) {
    if (delay == 0 && !epoller->timer_set)
        return 0;
    struct itimerspec setting = {.it_value = {delay / SECOND, delay % SECOND}};
    if (timerfd_settime(epoller->timer, 0, &setting, NULL) < 0)
        return -1;
    epoller->timer_set = delay > 0;
    return 0;
}

static unsigned from_epoll(uint32_t found) {
    return (found & EPOLLIN ? SELECTOR_READ : 0U) | (found & EPOLLOUT ? SELECTOR_WRITE : 0U) |
           (found & (EPOLLERR | EPOLLHUP) ? SELECTOR_ERROR : 0U);
}

static int wait_epoll(void *state, int64_t timeout, struct selector *selector) {
    struct epoller *epoller = state;
    if (epoller->needs_new_list && make_new_list(epoller) < 0)
        return -1;
    if (timeout != 0 && set_timer(epoller, timeout < 0 ? 0 : timeout) < 0)
        return -1;
    int count = epoll_wait(epoller->fd, epoller->found, BATCH_MAX, timeout == 0 ? 0 : -1);
    for (int i = 0; i < count; i++) {
        struct tag tag;
        memcpy(&tag, &epoller->found[i].data, sizeof tag);
        if (tag.version != epoller->entries[tag.fd].version)
            epoller->needs_new_list = true;
        else if (tag.fd != epoller->timer)
            selector_report(selector, tag.fd, from_epoll(epoller->found[i].events));
    }
    return count < 0 ? -1 : 0;
}

const struct backend ioloop_epoll_backend = {"epoll", open_epoll, close_epoll, change_epoll,
                                             wait_epoll};

#else
const struct backend ioloop_epoll_backend = {.name = "epoll"};
#endif
