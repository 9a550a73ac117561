/* Exercise 4.4, another way. A request's time is known when it is made, so each has a timeout of
 * its own. Timeouts with equal deadlines run in the order in which they were set. */
#include "bucket.h"

#include <stdlib.h>

struct request {
    struct bucket *bucket;
    ioloop_callback *callback;
    void *arg;
    ioloop_timeout timeout;
    struct request *next;
};

struct bucket {
    struct ioloop *loop;
    int64_t interval, time_to_fill, full_at;
    struct request *first, *last;
};

struct bucket *bucket_new(struct ioloop *loop, int64_t interval, int burst) {
    struct bucket *bucket = malloc(sizeof *bucket);
    if (bucket)
        *bucket = (struct bucket){loop, interval, interval * burst, 0, NULL, NULL};
    return bucket;
}

static void serve(void *arg) {
    struct request request = *(struct request *)arg;
    request.bucket->first = request.next;
    free(arg);
    request.callback(request.arg);
}

int bucket_take(struct bucket *bucket, ioloop_callback *callback, void *arg) {
    int64_t now = ioloop_time(bucket->loop);
    int64_t full_at = (bucket->full_at > now ? bucket->full_at : now) + bucket->interval;
    int64_t due = full_at - bucket->time_to_fill;
    struct request *request = malloc(sizeof *request);
    ioloop_timeout timeout =
        request ? ioloop_add_timeout(bucket->loop, due > now ? due : now, serve, request) : 0;
    if (!timeout) {
        free(request);
        return -1;
    }
    *request = (struct request){bucket, callback, arg, timeout, NULL};
    *(bucket->first ? &bucket->last->next : &bucket->first) = request;
    bucket->last = request;
    bucket->full_at = full_at;
    return 0;
}

void bucket_free(struct bucket *bucket) {
    for (struct request *each = bucket->first, *next; each; each = next) {
        next = each->next;
        ioloop_remove_timeout(bucket->loop, each->timeout);
        free(each);
    }
    free(bucket);
}
