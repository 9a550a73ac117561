/* Another design: a linked list of entries, and a pollfd array that lives as long as the selector.
 * A dispatch takes entries off a queue, in the opposite order, and unregistering clears their
 * place. */
#define SELECTOR_IMPLEMENTATION /* tells selector.h that its functions are defined here */
#include "selector.h"

#include "clock.h"
#include "grow.h"
#include "selector_given.h"

#include <errno.h>
#include <poll.h>
#include <stdbool.h>
#include <stdlib.h>

struct entry {
    int fd;
    unsigned events;
    selector_handler *handler;
    void *arg;
    struct entry *next;
};

struct selector {
    struct entry *first;
    struct pollfd *queue; /* an fd of -1 is an empty place */
    size_t entries, queued, capacity;
};

static int fail(int error) {
    errno = error;
    return -1;
}

static struct entry **link_to(struct selector *selector, int fd) {
    struct entry **link = &selector->first;
    while (*link && (*link)->fd != fd)
        link = &(*link)->next;
    return link;
}

struct selector *selector_new(void) {
    return calloc(1, sizeof(struct selector));
}

void selector_free(struct selector *selector) {
    if (!selector)
        return;
    for (struct entry *entry = selector->first, *next; entry; entry = next) {
        next = entry->next;
        free(entry);
    }
    free(selector->queue);
    free(selector);
}

int selector_register(struct selector *selector, int fd, unsigned events, selector_handler *handler,
                      void *arg) {
    if (*link_to(selector, fd))
        return fail(EEXIST);
    if (events > 7 || !handler)
        return fail(EINVAL);
    if (selector_check_fd(fd) < 0)
        return -1;
    void *queue =
        grow(selector->queue, &selector->capacity, selector->entries + 1, sizeof(struct pollfd));
    if (queue)
        selector->queue = queue;
    struct entry *entry = queue ? malloc(sizeof *entry) : NULL;
    if (!entry)
        return -1;
    *entry = (struct entry){fd, events, handler, arg, selector->first};
    selector->first = entry;
    selector->entries++;
    return 0;
}

int selector_unregister(struct selector *selector, int fd) {
    struct entry **link = link_to(selector, fd), *entry = *link;
    if (!entry)
        return fail(ENOENT);
    for (size_t i = 0; i < selector->queued; i++) {
        if (selector->queue[i].fd == fd)
            selector->queue[i].fd = -1;
    }
    *link = entry->next;
    free(entry);
    selector->entries--;
    return 0;
}

int selector_select(struct selector *selector, int64_t timeout) {
    nfds_t count = 0;
    for (const struct entry *entry = selector->first; entry; entry = entry->next) {
        int bits = (entry->events & SELECTOR_READ ? POLLIN : 0) |
                   (entry->events & SELECTOR_WRITE ? POLLOUT : 0);
        selector->queue[count++] = (struct pollfd){bits ? entry->fd : -1, (short)bits, 0};
    }
    int64_t wait = timeout < 0 ? -1 : timeout / MILLISECOND + (timeout % MILLISECOND != 0);
    int found = poll(selector->queue, count, wait > 1728000000 ? 1728000000 : (int)wait);
    if (found < 0 && errno == EINTR)
        found = poll(selector->queue, count, 0);
    selector->queued = found > 0 ? count : 0;
    return found < 0 && errno == EINTR ? 0 : found;
}

void selector_dispatch(struct selector *selector) {
    while (selector->queued > 0) {
        struct pollfd found = selector->queue[--selector->queued];
        const struct entry *entry = *link_to(selector, found.fd);
        if (!entry)
            continue;
        bool is_broken = found.revents & ~(POLLIN | POLLOUT);
        int bits = is_broken ? found.events : found.revents;
        unsigned events = entry->events & ((bits & POLLIN ? SELECTOR_READ : 0U) |
                                           (bits & POLLOUT ? SELECTOR_WRITE : 0U));
        if (events)
            entry->handler(found.fd, is_broken ? events | SELECTOR_ERROR : events, entry->arg);
    }
}

int selector_modify(struct selector *selector, int fd, unsigned events) {
    struct entry *entry = *link_to(selector, fd);
    if (events > 7 || !entry)
        return fail(events > 7 ? EINVAL : ENOENT);
    entry->events = events;
    return 0;
}

int selector_set_handler(struct selector *selector, int fd, selector_handler *handler, void *arg) {
    struct entry *entry = *link_to(selector, fd);
    if (!handler || !entry)
        return fail(handler ? ENOENT : EINVAL);
    entry->handler = handler;
    entry->arg = arg;
    return 0;
}
