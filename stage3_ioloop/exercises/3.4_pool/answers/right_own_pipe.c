/* Exercise 3.4, another way. Finished jobs wait in the pool, which wakes the loop through its own
 * pipe. A handler can be removed, so nothing is left in the loop's queue. The threads are detached,
 * and are counted out. */
#include "pool.h"

struct job {
    ioloop_callback *work, *done;
    void *arg;
    struct job *next;
};

struct queue {
    struct job *first, *last;
};

struct pool {
    struct ioloop *loop;
    int ends[2];
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct queue waiting, finished;
    int threads;
    bool closing;
};

static void put(struct queue *queue, struct job *job) {
    job->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = job;
    queue->last = job;
}

static struct job *take(struct queue *queue) {
    struct job *job = queue->first;
    if (job)
        queue->first = job->next;
    return job;
}

static void *serve(void *arg) {
    struct pool *pool = arg;
    pthread_mutex_lock(&pool->lock);
    while (pool->waiting.first || !pool->closing) {
        struct job *job = take(&pool->waiting);
        if (!job) {
            pthread_cond_wait(&pool->changed, &pool->lock);
            continue;
        }
        pthread_mutex_unlock(&pool->lock);
        job->work(job->arg);
        pthread_mutex_lock(&pool->lock);
        put(&pool->finished, job);
        write(pool->ends[1], "", 1);
    }
    pool->threads--;
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

static void deliver(int fd, unsigned events, void *arg) {
    (void)events;
    struct pool *pool = arg;
    char bytes[512];
    read(fd, bytes, sizeof bytes);
    pthread_mutex_lock(&pool->lock);
    struct queue finished = pool->finished;
    pool->finished.first = NULL;
    pthread_mutex_unlock(&pool->lock);
    for (struct job *job; (job = take(&finished)); free(job))
        job->done(job->arg);
}

struct pool *pool_new(struct ioloop *loop, int threads) {
    struct pool *pool = calloc(1, sizeof *pool);
    if (!pool || pipe(pool->ends) < 0) {
        free(pool);
        return NULL;
    }
    pool->loop = loop;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->changed, NULL);
    if (ioloop_prepare_fd(pool->ends[0]) == 0 && ioloop_prepare_fd(pool->ends[1]) == 0 &&
        ioloop_add_handler(loop, pool->ends[0], IOLOOP_READ, deliver, pool) == 0) {
        pthread_t thread;
        for (; pool->threads < threads && pthread_create(&thread, NULL, serve, pool) == 0;
             pool->threads++)
            pthread_detach(thread);
    }
    if (pool->threads == threads)
        return pool;
    pool_free(pool);
    return NULL;
}

int pool_submit(struct pool *pool, ioloop_callback *work, ioloop_callback *done, void *arg) {
    struct job *job = malloc(sizeof *job);
    if (!job)
        return -1;
    *job = (struct job){work, done, arg, NULL};
    pthread_mutex_lock(&pool->lock);
    put(&pool->waiting, job);
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_broadcast(&pool->changed);
    return 0;
}

void pool_free(struct pool *pool) {
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->changed);
    while (pool->threads > 0)
        pthread_cond_wait(&pool->changed, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
    ioloop_remove_handler(pool->loop, pool->ends[0]);
    close(pool->ends[0]);
    close(pool->ends[1]);
    for (struct job *job; (job = take(&pool->finished));)
        free(job);
    pthread_cond_destroy(&pool->changed);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}
