/* Exercise 4.4, another way. It counts tokens in a double, keeps its waiters in an array, and
 * serves all that it can in one timeout. */
#include "bucket.h"

#include <stdlib.h>

struct bucket {
    struct ioloop *loop;
    double interval, burst, tokens;
    int64_t counted_at;
    struct waiter {
        ioloop_callback *callback;
        void *arg;
    } * waiters;
    size_t first, end;
    ioloop_timeout timeout; /* not 0 while anyone waits or is being served */
};

struct bucket *bucket_new(struct ioloop *loop, int64_t interval, int burst) {
    struct bucket *bucket = malloc(sizeof *bucket);
    if (bucket)
        *bucket =
            (struct bucket){loop, (double)interval, burst, burst, ioloop_time(loop), 0, 0, 0, 0};
    return bucket;
}

/* Brings the count up to date, and returns the nanoseconds until there is a whole token. */
static int64_t time_to_token(struct bucket *bucket) {
    int64_t now = ioloop_time(bucket->loop);
    bucket->tokens += (double)(now - bucket->counted_at) / bucket->interval;
    bucket->tokens = bucket->tokens < bucket->burst ? bucket->tokens : bucket->burst;
    bucket->counted_at = now;
    return bucket->tokens < 1 ? (int64_t)((1 - bucket->tokens) * bucket->interval + 0.5) : 0;
}

static void serve(void *arg) {
    struct bucket *bucket = arg;
    while (bucket->first < bucket->end && time_to_token(bucket) == 0) {
        struct waiter waiter = bucket->waiters[bucket->first++];
        bucket->tokens--;
        waiter.callback(waiter.arg);
    }
    if (bucket->first < bucket->end)
        bucket->timeout = ioloop_call_later(bucket->loop, time_to_token(bucket), serve, bucket);
    else
        bucket->timeout = bucket->first = bucket->end = 0;
}

int bucket_take(struct bucket *bucket, ioloop_callback *callback, void *arg) {
    struct waiter *waiters = realloc(bucket->waiters, (bucket->end + 1) * sizeof *waiters);
    if (!waiters)
        return -1;
    bucket->waiters = waiters;
    if (!bucket->timeout)
        bucket->timeout = ioloop_call_later(bucket->loop, time_to_token(bucket), serve, bucket);
    if (!bucket->timeout)
        return -1;
    waiters[bucket->end++] = (struct waiter){callback, arg};
    return 0;
}

void bucket_free(struct bucket *bucket) {
    ioloop_remove_timeout(bucket->loop, bucket->timeout);
    free(bucket->waiters);
    free(bucket);
}
