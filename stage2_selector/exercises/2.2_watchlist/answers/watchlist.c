/* A descriptor's number names a socket only until it is closed, and then it is the very next
 * number to be given out. So anything that remembers a number across a callback can end up
 * meaning a different socket.
 *
 * There are two cures. Keep the "ready" flag inside the watch, so that removing the watch clears
 * it, as here and in stage 2's selector. Or count how often each number has been used, store
 * that count with the event, and drop the event if the count has changed. */
#include "watchlist.h"

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>

static struct watch {
    watch_handler *handler; /* NULL if the descriptor is not watched */
    void *arg;
    bool ready; /* kept here, so that removing the watch wipes it */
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

    for (int fd = 0; fd < WATCHLIST_MAX; fd++)
        watches[fd].ready = list[fd].revents != 0;
    for (int fd = 0; fd < WATCHLIST_MAX; fd++) {
        if (watches[fd].ready)
            watches[fd].handler(fd, watches[fd].arg);
    }
}
