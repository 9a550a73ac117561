/* Threads for work that blocks. These calls are for the loop's thread. */
#ifndef EXERCISE_POOL_H
#define EXERCISE_POOL_H

#include "ioloop.h"

struct pool;

/* `threads` is from 1 to 16. Returns NULL on failure. */
struct pool *pool_new(struct ioloop *loop, int threads);

/* Both functions are given `arg`. It may be called from a `done`. Returns 0, or -1 on failure. */
int pool_submit(struct pool *pool, ioloop_callback *work, ioloop_callback *done, void *arg);

/* It is never called from a `work` or a `done`. */
void pool_free(struct pool *pool);

#endif
