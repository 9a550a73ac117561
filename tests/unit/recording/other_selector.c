/* A selector as a learner might write it: one short array, and no back ends. */
#define SELECTOR_IMPLEMENTATION
#include "selector.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

enum { FDS = 64 };

struct selector {
    struct pollfd fds[FDS];
    selector_handler *handlers[FDS];
    void *args[FDS];
};

struct selector *selector_new(void) {
    struct selector *selector = calloc(1, sizeof *selector);
    for (int fd = 0; selector && fd < FDS; fd++)
        selector->fds[fd].fd = -1;
    return selector;
}

const char *selector_explain(int error) {
    return strerror(error);
}

void selector_free(struct selector *selector) {
    free(selector);
}

const char *selector_backend_name(const struct selector *selector) {
    (void)selector;
    return "poll";
}

int selector_prepare_fd(int fd) {
    return fcntl(fd, F_SETFL, O_NONBLOCK) < 0 ? -1 : fcntl(fd, F_SETFD, FD_CLOEXEC);
}

int selector_register(struct selector *selector, int fd, unsigned events, selector_handler *handler,
                      void *arg) {
    if (fd >= FDS) {
        errno = EMFILE;
        return -1;
    }
    selector_set_handler(selector, fd, handler, arg);
    return selector_modify(selector, fd, events);
}

int selector_modify(struct selector *selector, int fd, unsigned events) {
    selector->fds[fd].fd = events ? fd : -1;
    selector->fds[fd].events =
        (short)((events & SELECTOR_READ ? POLLIN : 0) | (events & SELECTOR_WRITE ? POLLOUT : 0));
    return 0;
}

int selector_set_handler(struct selector *selector, int fd, selector_handler *handler, void *arg) {
    selector->handlers[fd] = handler;
    selector->args[fd] = arg;
    return 0;
}

int selector_unregister(struct selector *selector, int fd) {
    selector->fds[fd] = (struct pollfd){.fd = -1};
    return 0;
}

int selector_select(struct selector *selector, int64_t timeout) {
    return poll(selector->fds, FDS, timeout < 0 ? -1 : (int)((timeout + 999999) / 1000000));
}

void selector_dispatch(struct selector *selector) {
    for (int fd = 0; fd < FDS; fd++) {
        int found = selector->fds[fd].revents;
        if (found)
            selector->handlers[fd](fd, found & POLLOUT ? SELECTOR_WRITE : SELECTOR_READ,
                                   selector->args[fd]);
    }
}
