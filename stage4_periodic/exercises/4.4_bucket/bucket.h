/* Limits how often something is done. */
#ifndef EXERCISE_BUCKET_H
#define EXERCISE_BUCKET_H

#include "ioloop.h"
#include "loop_stubs.h" /* lets the check make calls fail */

struct bucket;

/* `interval` is in nanoseconds. Both numbers are 1 or more, and their product fits an int64_t with
 * room to spare. Returns NULL if memory is short. */
struct bucket *bucket_new(struct ioloop *loop, int64_t interval, int burst);

/* Returns 0, or -1 if memory is short. Then no token is spent, and the callback never runs. */
int bucket_take(struct bucket *bucket, ioloop_callback *callback, void *arg);

/* No callback runs after this, not even one whose token has come. A bucket's own callback never
 * calls this. */
void bucket_free(struct bucket *bucket);

#endif
