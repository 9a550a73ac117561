/* Exercise 3.2, solved. */
#include "job.h"

static void work(void *arg) {
    struct job *job = arg;
    int64_t until = ioloop_time(job->loop) + SLICE;
    while (job->next < job->steps) {
        /* If the rest cannot be queued, it is better to hold the loop than to drop the job. */
        if (ioloop_time(job->loop) >= until && ioloop_add_callback(job->loop, work, job) == 0)
            return;
        job->step(job->next++);
    }
    job->done();
}

int job_start(struct job *job) {
    return ioloop_add_callback(job->loop, work, job);
}
