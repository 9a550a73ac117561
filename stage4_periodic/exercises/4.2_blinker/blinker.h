/* Calls a function at intervals, while it is started. */
#ifndef EXERCISE_BLINKER_H
#define EXERCISE_BLINKER_H

#include "ioloop.h"

struct blinker;

/* It is made stopped. Returns NULL if memory is short. */
struct blinker *blinker_new(struct ioloop *loop, int64_t interval, void (*blink)(void));

/* The first blink is one interval after the start. To start it when it is started, or stop it when
 * it is stopped, changes nothing. `blink` may call either. */
void blinker_start(struct blinker *blinker);
void blinker_stop(struct blinker *blinker);

/* Stops it and frees it. `blink` never calls this. */
void blinker_free(struct blinker *blinker);

#endif
