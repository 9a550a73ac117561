/* A very small selector, which waits only for reading. A handler may add and remove any watch. */
#ifndef EXERCISE_WATCHLIST_H
#define EXERCISE_WATCHLIST_H

enum { WATCHLIST_MAX = 64 }; /* every descriptor is below this */

typedef void watch_handler(int fd, void *arg);

void watch_add(int fd, watch_handler *handler, void *arg); /* `fd` is not watched yet */
void watch_remove(int fd);                                 /* called before `fd` is closed */

/* Looks once, without waiting, and calls the handler of each watch that it found readable, lowest
 * descriptor first. A watch that is removed before its handler is called gets nothing. */
void watch_turn(void);

#endif
