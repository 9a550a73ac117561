/* A very small selector, which waits only for reading. A handler may add and remove any watch. */
#ifndef EXERCISE_WATCHLIST_H
#define EXERCISE_WATCHLIST_H

#include <poll.h>

enum { WATCHLIST_MAX = 64 }; /* every descriptor is below this */

typedef void watch_handler(int fd, void *arg);

void watch_add(int fd, watch_handler *handler, void *arg); /* `fd` is not watched yet */
void watch_remove(int fd);                                 /* called before `fd` is closed */

/* Looks once, without waiting, and calls the handler of each watch that it found readable, lowest
 * descriptor first. A watch that is removed before its handler is called gets nothing. A watch that
 * is added during the turn was not looked at, so it waits for the next turn, even if it is
 * readable. "Readable" means that a read would not block, so it includes a hang-up and an error.
 * No handler calls this. */
void watch_turn(void);

/* The check's stand-in. It is poll, but a signal may make it fail. The turn may then do nothing. */
#define poll checked_poll
int poll(struct pollfd *list, nfds_t count, int timeout);

#endif
