/* Exercise 2.2. README.md has the task. */
#include "watchlist.h"

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>

static struct watch {
    watch_handler *handler; /* NULL if the descriptor is not watched */
    void *arg;
} watches[WATCHLIST_MAX];

void watch_add(int fd, watch_handler *handler, void *arg) {
    watches[fd] = (struct watch){.handler = handler, .arg = arg};
}

void watch_remove(int fd) {
    watches[fd] = (struct watch){0};
}

void watch_turn(void) {
    struct pollfd list[WATCHLIST_MAX]; /* poll passes over an entry whose fd is negative */
    for (int fd = 0; fd < WATCHLIST_MAX; fd++)
        list[fd] = (struct pollfd){.fd = watches[fd].handler ? fd : -1, .events = POLLIN};
    if (poll(list, WATCHLIST_MAX, 0) < 0)
        return;

    for (int fd = 0; fd < WATCHLIST_MAX; fd++) {
        if (list[fd].revents && watches[fd].handler) /* it may have been removed meanwhile */
            watches[fd].handler(fd, watches[fd].arg);
    }
}
