/* The poll back end. Each wait hands the kernel the whole list of descriptors and reads the whole
 * list back, so it costs as much for idle descriptors as for busy ones. */
#include "backend.h"

#include "clock.h"
#include "grow.h"

#include <poll.h>

struct poller {
    struct pollfd *list; /* with no gaps, in no order */
    size_t count, capacity;
    size_t *positions; /* for each watched descriptor, its place in the list */
    size_t position_capacity;
};

static void *open_poll(void) {
    return calloc(1, sizeof(struct poller));
}

static void close_poll(void *state) {
    struct poller *poller = state;
    free(poller->list);
    free(poller->positions);
    free(poller);
}

static int append(struct poller *poller, int fd) {
    struct pollfd *list = grow(poller->list, &poller->capacity, poller->count + 1, sizeof *list);
    if (!list)
        return -1;
    poller->list = list;
    size_t *positions =
        grow(poller->positions, &poller->position_capacity, (size_t)fd + 1, sizeof *positions);
    if (!positions)
        return -1;
    poller->positions = positions;
    positions[fd] = poller->count;
    list[poller->count++] = (struct pollfd){.fd = fd};
    return 0;
}

static int change_poll(void *state, int fd, unsigned before, unsigned after) {
    struct poller *poller = state;
    if (!before && append(poller, fd) < 0)
        return -1;
    size_t position = poller->positions[fd];
    struct pollfd *entry = &poller->list[position];
    if (after) {
        entry->events =
            (short)((after & SELECTOR_READ ? POLLIN : 0) | (after & SELECTOR_WRITE ? POLLOUT : 0));
    } else { /* the last entry fills the gap */
        *entry = poller->list[--poller->count];
        poller->positions[entry->fd] = position;
    }
    return 0;
}

static unsigned from_poll(int found) {
    return (found & POLLIN ? SELECTOR_READ : 0U) | (found & POLLOUT ? SELECTOR_WRITE : 0U) |
           (found & (POLLERR | POLLHUP | POLLNVAL) ? SELECTOR_ERROR : 0U);
}

static int wait_poll(void *state, int64_t timeout, struct selector *selector) {
    struct poller *poller = state;
    /* Round up. Rounded down, 0.4 ms would be "do not wait", and the caller would spin. */
    int milliseconds = timeout < 0 ? -1 : (int)((timeout + MILLISECOND - 1) / MILLISECOND);
    if (poll(poller->list, (nfds_t)poller->count, milliseconds) < 0)
        return -1;
    for (size_t i = 0; i < poller->count; i++) {
        if (poller->list[i].revents)
            selector_report(selector, poller->list[i].fd, from_poll(poller->list[i].revents));
    }
    return 0;
}

const struct backend ioloop_poll_backend = {"poll", open_poll, close_poll, change_poll, wait_poll};
