/* Exercise 4.4. README.md has the task. This has no limit. */
#include "bucket.h"

#include <stdlib.h>

struct bucket {
    struct ioloop *loop;
};

struct bucket *bucket_new(struct ioloop *loop, int64_t interval, int burst) {
    (void)interval, (void)burst;
    struct bucket *bucket = calloc(1, sizeof *bucket);
    if (bucket)
        bucket->loop = loop;
    return bucket;
}

int bucket_take(struct bucket *bucket, ioloop_callback *callback, void *arg) {
    return ioloop_add_callback(bucket->loop, callback, arg);
}

void bucket_free(struct bucket *bucket) {
    free(bucket);
}
