/* Getting work to a thread is the easy half. The hard half is the way back. For a while the result
 * waits in the loop's queue, where you cannot reach it, and its owner may go away meanwhile.
 * Whatever a queued callback points at must live until it has run.
 *
 * A count of users is one answer. Another is to keep finished jobs in the pool and wake the loop
 * through a pipe, since a handler can be removed. libuv's `uv_queue_work` and asyncio's
 * `run_in_executor` are pools like this one. */
#include "pool.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

struct job {
    struct pool *pool;
    ioloop_callback *work, *done;
    void *arg;
    struct job *next;
};

struct pool {
    struct ioloop *loop;
    pthread_t threads[16];
    int thread_count;
    size_t users; /* the owner, and each job until it is delivered; only the loop's thread counts */

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t changed;
    struct job *first, **last;
    bool closing;
};

static void let_go(struct pool *pool) {
    if (--pool->users > 0)
        return;
    pthread_mutex_destroy(&pool->lock);
    pthread_cond_destroy(&pool->changed);
    free(pool);
}

static void deliver(void *arg) {
    struct job *job = arg;
    if (!job->pool->closing)
        job->done(job->arg);
    let_go(job->pool);
    free(job);
}

/* Returns NULL when the pool is closing and no job is left. */
static struct job *next_job(struct pool *pool) {
    pthread_mutex_lock(&pool->lock);
    while (!pool->first && !pool->closing)
        pthread_cond_wait(&pool->changed, &pool->lock);
    struct job *job = pool->first;
    if (job && !(pool->first = job->next))
        pool->last = &pool->first;
    pthread_mutex_unlock(&pool->lock);
    return job;
}

static void *serve(void *arg) {
    struct pool *pool = arg;
    for (struct job *job; (job = next_job(pool));) {
        job->work(job->arg);
        while (ioloop_add_callback(pool->loop, deliver, job) < 0) /* there is nobody to tell */
            usleep(10000);
    }
    return NULL;
}

struct pool *pool_new(struct ioloop *loop, int threads) {
    struct pool *pool = malloc(sizeof *pool);
    if (!pool)
        return NULL;
    *pool = (struct pool){.loop = loop, .users = 1, .last = &pool->first};
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->changed, NULL);
    for (; pool->thread_count < threads; pool->thread_count++) {
        if (pthread_create(&pool->threads[pool->thread_count], NULL, serve, pool) != 0) {
            pool_free(pool);
            return NULL;
        }
    }
    return pool;
}

int pool_submit(struct pool *pool, ioloop_callback *work, ioloop_callback *done, void *arg) {
    struct job *job = malloc(sizeof *job);
    if (!job)
        return -1;
    *job = (struct job){pool, work, done, arg, NULL};
    pool->users++;
    pthread_mutex_lock(&pool->lock);
    *pool->last = job;
    pool->last = &job->next;
    pthread_cond_signal(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
    return 0;
}

void pool_free(struct pool *pool) {
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
    for (int i = 0; i < pool->thread_count; i++)
        pthread_join(pool->threads[i], NULL);
    let_go(pool);
}
