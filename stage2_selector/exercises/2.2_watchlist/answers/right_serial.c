/* Exercise 2.2, another way: each watch gets a serial number, and a turn serves only those that are
 * older than it is. */
#include "watchlist.h"

#include <errno.h>
#include <poll.h>
#include <stdint.h>

static struct {
    watch_handler *handler;
    void *arg;
    uint64_t serial; /* 0 if the descriptor is not watched */
} watches[WATCHLIST_MAX];
static uint64_t latest;

void watch_add(int fd, watch_handler *handler, void *arg) {
    watches[fd].handler = handler;
    watches[fd].arg = arg;
    watches[fd].serial = ++latest;
}

void watch_remove(int fd) {
    watches[fd].serial = 0;
}

void watch_turn(void) {
    struct pollfd list[WATCHLIST_MAX];
    nfds_t count = 0;
    for (int fd = 0; fd < WATCHLIST_MAX; fd++) {
        if (watches[fd].serial)
            list[count++] = (struct pollfd){.fd = fd, .events = POLLIN};
    }
    while (poll(list, count, 0) < 0) {
        if (errno != EINTR)
            return;
    }
    uint64_t newest = latest;
    for (nfds_t i = 0; i < count; i++) {
        int fd = list[i].fd;
        if (list[i].revents && watches[fd].serial && watches[fd].serial <= newest)
            watches[fd].handler(fd, watches[fd].arg);
    }
}
