/* Exercise 3.2. README.md has the task. */
#include "job.h"

static void work(void *arg) {
    struct job *job = arg;
    while (job->next < job->steps)
        job->step(job->next++);
    job->done();
}

int job_start(struct job *job) {
    return ioloop_add_callback(job->loop, work, job);
}
