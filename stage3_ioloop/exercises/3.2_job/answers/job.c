/* An event loop is cooperative. A callback is not in the background: it has the only thread, and
 * every socket and timeout waits for it. A long job has to give way by itself.
 *
 * This works because the loop runs only the callbacks that were queued when the turn began. If it
 * ran the queue until it was empty, the job would starve the sockets just as before. Slicing cannot
 * help with one step that is too long, and for that see exercise 3.4. */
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
