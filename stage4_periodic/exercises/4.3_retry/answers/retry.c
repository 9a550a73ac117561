/* A periodic counts from its own last beat, whatever the work does. A backoff is the opposite:
 * it counts from the end of the work, because its purpose is to leave a gap. "Now plus a delay",
 * the bug of exercise 4.1, is right here.
 *
 * A real one also adds *jitter*, a random change to each wait. Clients that failed together
 * would otherwise all come back together, at every doubling. */
#include "retry.h"

#include <stdlib.h>

struct retry {
    struct ioloop *loop;
    struct retry_plan plan;
    int made;
    int64_t wait; /* the next one */
    ioloop_timeout timeout;
};

static void begin_attempt(void *arg) {
    struct retry *retry = arg;
    retry->made++;
    retry->plan.attempt(retry); /* last, since it may end in retry_free */
}

/* Even the first attempt is a timeout, because a callback could not be called off. */
static bool attempt_after(struct retry *retry, int64_t delay) {
    retry->timeout = ioloop_call_later(retry->loop, delay, begin_attempt, retry);
    return retry->timeout != 0;
}

struct retry *retry_start(struct ioloop *loop, struct retry_plan plan) {
    struct retry *retry = malloc(sizeof *retry);
    if (!retry)
        return NULL;
    *retry = (struct retry){.loop = loop, .plan = plan, .wait = plan.first};
    if (attempt_after(retry, 0))
        return retry;
    free(retry);
    return NULL;
}

void retry_report(struct retry *retry, bool succeeded) {
    int64_t wait = retry->wait;
    retry->wait = 2 * wait < retry->plan.longest ? 2 * wait : retry->plan.longest;
    if (succeeded || retry->made == retry->plan.attempts || !attempt_after(retry, wait))
        retry->plan.done(retry, succeeded);
}

void retry_free(struct retry *retry) {
    ioloop_remove_timeout(retry->loop, retry->timeout);
    free(retry);
}
