/* Threads for work that blocks. These calls are for the loop's thread. */
#ifndef EXERCISE_POOL_H
#define EXERCISE_POOL_H

#include "ioloop.h"
#include "thread_stubs.h" /* lets the check make calls fail */

struct pool;

/* `threads` is from 1 to 16. If it cannot get memory, a thread or a pipe, it returns NULL and
 * leaves nothing behind. */
struct pool *pool_new(struct ioloop *loop, int threads);

/* Both functions are given `arg`. It may be called from a `done`. Returns 0, or -1 if memory is
 * short; then neither function is called, and the pool still works. */
int pool_submit(struct pool *pool, ioloop_callback *work, ioloop_callback *done, void *arg);

/* It is never called from a `work` or a `done`, but any other callback may call it. */
void pool_free(struct pool *pool);

#endif
