/* Exercise 3.4. README.md has the task. This has no threads, and does the work on the spot. */
#include "pool.h"

#include <pthread.h>
#include <stdlib.h>

struct pool {
    struct ioloop *loop;
};

struct pool *pool_new(struct ioloop *loop, int threads) {
    (void)threads;
    struct pool *pool = calloc(1, sizeof *pool);
    if (pool)
        pool->loop = loop;
    return pool;
}

int pool_submit(struct pool *pool, ioloop_callback *work, ioloop_callback *done, void *arg) {
    work(arg);
    return ioloop_add_callback(pool->loop, done, arg);
}

void pool_free(struct pool *pool) {
    free(pool);
}
