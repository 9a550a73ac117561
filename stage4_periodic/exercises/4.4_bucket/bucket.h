/* Limits how often something is done. */
#ifndef EXERCISE_BUCKET_H
#define EXERCISE_BUCKET_H

#include "ioloop.h"

struct bucket;

/* Both numbers are 1 or more, and their product is far from overflowing. Returns NULL if memory is
 * short. */
struct bucket *bucket_new(struct ioloop *loop, int64_t interval, int burst);

/* Returns 0, or -1 if memory is short. */
int bucket_take(struct bucket *bucket, ioloop_callback *callback, void *arg);

/* Those who are still waiting are never called. A bucket's own callback never calls this. */
void bucket_free(struct bucket *bucket);

#endif
