/* Calls a function at intervals, while it is started. */
#ifndef EXERCISE_BLINKER_H
#define EXERCISE_BLINKER_H

#include "ioloop.h"
#include "loop_stubs.h" /* lets the check make calls fail */
#include "no_periodic.h"

struct blinker;

/* It is made stopped. `interval` is in nanoseconds. Returns NULL if memory is short. */
struct blinker *blinker_new(struct ioloop *loop, int64_t interval, void (*blink)(void));

/* The first blink is one interval after the start, and there is none after a stop. To start it when
 * it is started, or stop it when it is stopped, changes nothing. `blink` may call either. One
 * interval after a stop at the latest, the blinker no longer wakes the loop. */
void blinker_start(struct blinker *blinker);
void blinker_stop(struct blinker *blinker);

/* Stops it and frees it. The loop runs on afterwards. `blink` never calls this. */
void blinker_free(struct blinker *blinker);

#endif
