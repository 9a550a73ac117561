/* Runs numbered jobs at the same time, each in a forked process, and uses their results in order.
 */
#ifndef EXERCISE_WORKERS_H
#define EXERCISE_WORKERS_H

#include "kit.h"

#include <stdio.h>

/* Carries a result from a worker to its parent. The same calls write it there, and read it here. */
struct channel {
    FILE *file;
    bool is_writing;
};

void transfer_bytes(struct channel channel, void *bytes, size_t size);
void transfer_text(struct channel channel, const char **text); /* the text may be NULL */

struct jobs {
    size_t count, at_once;
    void *context;
    bool (*prepare)(void *context, size_t job); /* may be NULL. False: start no more jobs */
    void (*run)(void *context, size_t job);     /* in the worker */
    void (*transfer)(void *context, size_t job, struct channel channel);
    bool (*finish)(void *context, size_t job); /* False: abandon the later jobs */
};

/* If a worker exits early, as after `refuse`, this process exits too. */
void run_jobs(const struct jobs *jobs);

#endif
