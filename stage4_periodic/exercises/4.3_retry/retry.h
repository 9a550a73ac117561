/* Tries something again and again, with longer and longer waits. */
#ifndef EXERCISE_RETRY_H
#define EXERCISE_RETRY_H

#include "ioloop.h"
#include "loop_stubs.h" /* lets the check make calls fail */

struct retry;

struct retry_plan {
    int64_t first, longest; /* in nanoseconds; 0 < first <= longest <= one day */
    int attempts;           /* the most to make in all; 1 or more */
    void (*attempt)(struct retry *retry);
    void (*done)(struct retry *retry, bool succeeded);
};

/* Returns NULL if memory is short, whether for malloc or for the loop. */
struct retry *retry_start(struct ioloop *loop, struct retry_plan plan);

/* Called once for each attempt, to say how it ended. */
void retry_report(struct retry *retry, bool succeeded);

/* May be called at any time, except while an attempt is still to be reported. Neither `attempt` nor
 * `done` is called after it. The loop runs on afterwards. */
void retry_free(struct retry *retry);

#endif
