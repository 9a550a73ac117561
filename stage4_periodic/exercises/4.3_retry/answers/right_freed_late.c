/* Exercise 4.3, another way. Nothing is removed from the loop: a retry that is freed while it has
 * work there is only marked, and that work frees it. Each wait is worked out from the count. */
#include "retry.h"

#include <stdlib.h>

struct retry {
    struct ioloop *loop;
    struct retry_plan plan;
    int failures;
    bool is_on_loop, is_freed;
};

static void begin_attempt(void *arg) {
    struct retry *retry = arg;
    retry->is_on_loop = false;
    if (retry->is_freed)
        free(retry);
    else
        retry->plan.attempt(retry);
}

struct retry *retry_start(struct ioloop *loop, struct retry_plan plan) {
    struct retry *retry = calloc(1, sizeof *retry);
    if (!retry || ioloop_add_callback(loop, begin_attempt, retry) < 0) {
        free(retry);
        return NULL;
    }
    *retry = (struct retry){.loop = loop, .plan = plan, .is_on_loop = true};
    return retry;
}

void retry_report(struct retry *retry, bool succeeded) {
    if (succeeded || ++retry->failures == retry->plan.attempts) {
        retry->plan.done(retry, succeeded);
        return;
    }
    int64_t wait = retry->plan.first, longest = retry->plan.longest;
    for (int i = 1; i < retry->failures && wait < longest; i++)
        wait *= 2;
    retry->is_on_loop =
        ioloop_call_later(retry->loop, wait < longest ? wait : longest, begin_attempt, retry);
}

void retry_free(struct retry *retry) {
    retry->is_freed = true;
    if (!retry->is_on_loop)
        free(retry);
}
