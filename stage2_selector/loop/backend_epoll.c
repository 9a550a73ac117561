/* The epoll back end, for Linux. The kernel keeps the list of descriptors between waits and hands
 * back only the ready ones, so idle descriptors cost nothing. */
#include "backend.h"

#ifdef __linux__

#include "clock.h"

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

/* If more are ready, the kernel puts the rest first in line for the next wait. */
enum { BATCH_MAX = 1024 };

struct epoller {
    int fd;
    int timer; /* epoll_wait counts in milliseconds, so a timerfd in the list times the waits */
    bool timer_set;
    struct epoll_event found[BATCH_MAX];
};

static void close_epoll(void *state) {
    struct epoller *epoller = state;
    if (epoller->timer >= 0)
        close(epoller->timer);
    if (epoller->fd >= 0)
        close(epoller->fd);
    free(epoller);
}

static int change_epoll(void *state, int fd, unsigned before, unsigned after) {
    struct epoller *epoller = state;
    struct epoll_event event = {
        .events = (after & SELECTOR_READ ? EPOLLIN : 0U) | (after & SELECTOR_WRITE ? EPOLLOUT : 0U),
        .data.u64 = (uint64_t)fd,
    };
    int operation = !before ? EPOLL_CTL_ADD : !after ? EPOLL_CTL_DEL : EPOLL_CTL_MOD;
    return epoll_ctl(epoller->fd, operation, fd, &event);
}

static void *open_epoll(void) {
    struct epoller *epoller = malloc(sizeof *epoller);
    if (!epoller)
        return NULL;
    epoller->timer_set = false;
    epoller->fd = epoll_create1(EPOLL_CLOEXEC);
    epoller->timer = epoller->fd < 0 ? -1 : timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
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
    if (timeout != 0 && set_timer(epoller, timeout < 0 ? 0 : timeout) < 0)
        return -1;
    int count = epoll_wait(epoller->fd, epoller->found, BATCH_MAX, timeout == 0 ? 0 : -1);
    for (int i = 0; i < count; i++) {
        int fd = (int)epoller->found[i].data.u64;
        if (fd != epoller->timer)
            selector_report(selector, fd, from_epoll(epoller->found[i].events));
    }
    return count < 0 ? -1 : 0;
}

const struct backend selector_with_epoll = {"epoll", open_epoll, close_epoll, change_epoll,
                                            wait_epoll};

#else
const struct backend selector_with_epoll = {.name = "epoll"};
#endif
