/* Exercise 2.3. README.md has the task. */
#include "limiter.h"

#include <stdbool.h>
#include <stdlib.h>
#include <strings.h>

struct limiter {
    size_t per_host;
    limiter_start *start;
};

struct limiter *limiter_new(size_t per_host, limiter_start *start) {
    struct limiter *limiter = malloc(sizeof *limiter);
    if (limiter)
        *limiter = (struct limiter){.per_host = per_host, .start = start};
    return limiter;
}

int limiter_add(struct limiter *limiter, const struct url *url) {
    limiter->start(url);
    return 0;
}

void limiter_done(struct limiter *limiter, const struct url *url) {
    (void)limiter, (void)url;
}

void limiter_free(struct limiter *limiter) {
    free(limiter);
}
