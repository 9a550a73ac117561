/* The other way to fetch many URLs at once: keep stage 1's blocking code, and give each URL a
 * thread to block in. The kernel then does the event loop's job. The price is a stack for each URL,
 * and a lock on whatever the threads share, which here is only the output. */
#include "blocking_fetch.h"
#include "options.h"
#include "output.h"
#include "transfer.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>

enum { STACK_SIZE = 512 * 1024 }; /* the default is anything from 128 KiB to 8 MiB */

struct job {
    const struct options *options;
    struct output *output;
    size_t index;
    pthread_t thread;
    bool has_thread;
};

static void *fetch_one(void *arg) {
    const struct job *job = arg;
    struct transfer transfer;
    if (transfer_begin(&transfer, job->options, job->output, job->index))
        fetch(&transfer);
    transfer_end(&transfer);
    return NULL;
}

static void start(struct job *job) {
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return;
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    job->has_thread = pthread_create(&job->thread, &attributes, fetch_one, job) == 0;
    pthread_attr_destroy(&attributes);
}

static void run_jobs(struct job *jobs, size_t count) {
    for (size_t i = 0; i < count && !output_is_broken(jobs[i].output); i++) {
        start(&jobs[i]);
        if (!jobs[i].has_thread) /* the system allows no more, so this thread does the work */
            fetch_one(&jobs[i]);
    }
    for (size_t i = 0; i < count; i++) {
        if (jobs[i].has_thread)
            pthread_join(jobs[i].thread, NULL);
    }
}

static enum status fetch_all(const struct options *options) {
    size_t count = options->urls.count;
    struct job *jobs = calloc(count, sizeof *jobs);
    struct output *output = jobs ? output_open(options, true) : NULL;
    if (output) {
        for (size_t i = 0; i < count; i++)
            jobs[i] = (struct job){.options = options, .output = output, .index = i};
        run_jobs(jobs, count);
    }
    free(jobs);
    return output ? output_close(output) : options_out_of_memory(options);
}

int main(int argc, char **argv) {
    struct rlimit descriptors; /* every URL has a socket open at once */
    if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){descriptors.rlim_max, descriptors.rlim_max});

    struct options options;
    options_init(&options, "Fetch the URLs all at once, a thread for each, and print the bodies.",
                 "--summary http://127.0.0.1:8000/delay/500 http://127.0.0.1:8000/delay/500");
    enum status status = options_read(&options, argc, argv) ? fetch_all(&options) : options.status;
    options_free(&options);
    return (int)status;
}
