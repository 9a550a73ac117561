/* Connects to whichever of two addresses answers first. */
#ifndef EXERCISE_RACE_H
#define EXERCISE_RACE_H

#include "clock.h" /* ioloop_clock */
#include "selector.h"

#include <unistd.h>

/* Returns a connected socket, or -1 with errno set to the error of the address that failed last.
 * If both fail in the same turn, either error will do.
 * `selector` is empty, and is to be left so. `head_start` is in nanoseconds. */
int race(struct selector *selector, int64_t head_start);

/* ---- Given by the check ---- */

/* Begins a non-blocking connect to address 0 or 1. Returns a socket, which becomes writable when
 * the attempt is over, or -1 with errno set if it failed at once. */
int dial(int address);

/* How the attempt ended, as SO_ERROR would say: 0 or an errno value. */
int dial_error(int fd);

/* The check's stubs. As the real calls may, selector_select and close can change errno. */
#undef selector_select
#define selector_select simulated_select
#define ioloop_clock simulated_clock
#define close checked_close
int selector_select(struct selector *selector, int64_t timeout);
int64_t ioloop_clock(void);
int close(int fd);

#endif
