/* Exercise 2.2, another way: it uses select, and a removal takes the descriptor out of the answer.
 */
#include "watchlist.h"

#include <stddef.h>
#include <stdint.h>
#include <sys/select.h>

static watch_handler *handlers[WATCHLIST_MAX];
static void *args[WATCHLIST_MAX];
static fd_set watched, ready;

void watch_add(int fd, watch_handler *handler, void *arg) {
    handlers[fd] = handler;
    args[fd] = arg;
    FD_SET((uint16_t)fd, &watched);
}

void watch_remove(int fd) {
    FD_CLR((uint16_t)fd, &watched);
    FD_CLR((uint16_t)fd, &ready);
}

void watch_turn(void) {
    ready = watched;
    if (select(WATCHLIST_MAX, &ready, NULL, NULL, &(struct timeval){0}) <= 0)
        return;
    for (int fd = 0; fd < WATCHLIST_MAX; fd++) {
        if (FD_ISSET((uint16_t)fd, &ready))
            handlers[fd](fd, args[fd]);
    }
}
