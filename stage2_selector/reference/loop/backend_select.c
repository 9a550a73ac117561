/* The select back end, the oldest. The descriptors are bits in sets of a fixed size, which every
 * wait copies and scans. */
#include "backend.h"

#include "clock.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/select.h>

struct sets {
    fd_set read, write;
    int limit; /* one more than the highest descriptor in either */
};

static void *open_select(void) {
    struct sets *sets = malloc(sizeof *sets);
    if (!sets)
        return NULL;
    FD_ZERO(&sets->read);
    FD_ZERO(&sets->write);
    sets->limit = 0;
    return sets;
}

/* Some libcs' FD_ macros want an int and some a size_t. A uint16_t turns into either quietly. */
static unsigned events_in(struct sets *sets, uint16_t fd) {
    return (FD_ISSET(fd, &sets->read) ? SELECTOR_READ : 0U) |
           (FD_ISSET(fd, &sets->write) ? SELECTOR_WRITE : 0U);
}

static void set_events(struct sets *sets, uint16_t fd, unsigned events) {
    FD_CLR(fd, &sets->read);
    FD_CLR(fd, &sets->write);
    if (events & SELECTOR_READ)
        FD_SET(fd, &sets->read);
    if (events & SELECTOR_WRITE)
        FD_SET(fd, &sets->write);
}

static int change_select(void *state, int fd, unsigned before, unsigned after) {
    (void)before;
    struct sets *sets = state;
    if (fd >= FD_SETSIZE) { /* FD_SET would write past the end of the set */
        errno = EMFILE;
        return -1;
    }
    set_events(sets, (uint16_t)fd, after);
    if (fd >= sets->limit)
        sets->limit = fd + 1;
    while (sets->limit > 0 && !events_in(sets, (uint16_t)(sets->limit - 1)))
        sets->limit--;
    return 0;
}

static int wait_select(void *state, int64_t timeout, struct selector *selector) {
    struct sets found = *(struct sets *)state; /* a copy, because select overwrites its sets */
    int64_t micros = (timeout + MICROSECOND - 1) / MICROSECOND; /* up, so as never to be early */
    struct timeval time = {micros / 1000000, (suseconds_t)(micros % 1000000)};
    if (select(found.limit, &found.read, &found.write, NULL, timeout < 0 ? NULL : &time) < 0)
        return -1;
    for (int fd = 0; fd < found.limit; fd++) {
        unsigned events = events_in(&found, (uint16_t)fd);
        if (events)
            selector_report(selector, fd, events);
    }
    return 0;
}

const struct backend ioloop_select_backend = {"select", open_select, free, change_select,
                                              wait_select};
