/* Tokens are not counted. The level is the time since `empty_at`.
 *
 * State that changes steadily does not need a timer. Store when it was last known, and work out
 * the rest when it is needed. You need a timeout only when someone must be *told*, and then you
 * can set it for the exact moment.
 *
 * The loop works in the same way. It does not wake at fixed intervals. It works out when the
 * next thing is due and sleeps until then, so a million idle buckets cost it nothing. */
#include "bucket.h"

#include <stdlib.h>

struct waiter {
    ioloop_callback *callback;
    void *arg;
    struct waiter *next;
};

struct bucket {
    struct ioloop *loop;
    int64_t interval, time_to_fill;
    int64_t empty_at; /* when it would have been empty, to be at its present level */
    struct waiter *first, **last;
    ioloop_timeout timeout; /* for the first waiter */
};

struct bucket *bucket_new(struct ioloop *loop, int64_t interval, int burst) {
    struct bucket *bucket = malloc(sizeof *bucket);
    if (!bucket)
        return NULL;
    *bucket = (struct bucket){.loop = loop, .interval = interval, .time_to_fill = interval * burst};
    bucket->empty_at = ioloop_time(loop) - bucket->time_to_fill;
    bucket->last = &bucket->first;
    return bucket;
}

static void serve_first(void *arg);

static bool await_token(struct bucket *bucket) {
    int64_t when = bucket->empty_at + bucket->interval;
    bucket->timeout = ioloop_add_timeout(bucket->loop, when, serve_first, bucket);
    return bucket->timeout != 0;
}

static void serve_first(void *arg) {
    struct bucket *bucket = arg;
    int64_t if_full = ioloop_time(bucket->loop) - bucket->time_to_fill;
    if (bucket->empty_at < if_full) /* what would have overflowed is lost */
        bucket->empty_at = if_full;
    bucket->empty_at += bucket->interval;

    struct waiter waiter = *bucket->first;
    free(bucket->first);
    bucket->first = waiter.next;
    if (bucket->first)
        await_token(bucket); /* it cannot fail, since this timeout has just left its place */
    else
        bucket->last = &bucket->first;
    waiter.callback(waiter.arg);
}

int bucket_take(struct bucket *bucket, ioloop_callback *callback, void *arg) {
    struct waiter *waiter = malloc(sizeof *waiter);
    if (!waiter || (!bucket->first && !await_token(bucket))) {
        free(waiter);
        return -1;
    }
    *waiter = (struct waiter){callback, arg, NULL};
    *bucket->last = waiter;
    bucket->last = &waiter->next;
    return 0;
}

void bucket_free(struct bucket *bucket) {
    ioloop_remove_timeout(bucket->loop, bucket->timeout);
    for (struct waiter *waiter = bucket->first, *next; waiter; waiter = next) {
        next = waiter->next;
        free(waiter);
    }
    free(bucket);
}
