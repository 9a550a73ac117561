/* Exercise 3.2, another way. Every slice is a timeout, and is only a tenth of SLICE long. */
#include "job.h"

static void finish(void *arg) {
    const struct job *job = arg;
    job->done();
}

static void work(void *arg) {
    struct job *job = arg;
    for (int64_t used = 0; used < SLICE / 10 && job->next < job->steps; job->next++) {
        int64_t before = ioloop_time(job->loop);
        job->step(job->next);
        used += ioloop_time(job->loop) - before;
    }
    ioloop_call_later(job->loop, 0, job->next < job->steps ? work : finish, job);
}

int job_start(struct job *job) {
    return ioloop_call_later(job->loop, 0, work, job) ? 0 : -1;
}
