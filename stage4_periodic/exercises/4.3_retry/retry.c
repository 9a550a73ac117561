/* Exercise 4.3. README.md has the task. This makes one attempt only. */
#include "retry.h"

#include <stdlib.h>

struct retry {
    struct ioloop *loop;
    struct retry_plan plan;
};

static void begin_attempt(void *arg) {
    struct retry *retry = arg;
    retry->plan.attempt(retry);
}

struct retry *retry_start(struct ioloop *loop, struct retry_plan plan) {
    struct retry *retry = malloc(sizeof *retry);
    if (!retry)
        return NULL;
    *retry = (struct retry){.loop = loop, .plan = plan};
    if (ioloop_add_callback(loop, begin_attempt, retry) == 0)
        return retry;
    free(retry);
    return NULL;
}

void retry_report(struct retry *retry, bool succeeded) {
    retry->plan.done(retry, succeeded);
}

void retry_free(struct retry *retry) {
    free(retry);
}
