/* The other way to fetch many URLs at once: keep stage 1's blocking code, and give each URL a
 * thread to block in. The kernel then does the event loop's job. The price is a stack for each URL,
 * and a rule for whatever the threads share. Here that is the output, and the rule is that a thread
 * prints only after the thread before it has ended. Until then its reply waits in its socket. */
#include "blocking_fetch.h"
#include "options.h"
#include "printout.h"
#include "transfer.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>

enum { STACK_SIZE = 512 * 1024 }; /* the default is anything from 128 KiB to 8 MiB */

struct run {
    const struct options *options;
    struct printout *printout;
    struct run_result result;
};

struct job {
    struct run *run;
    size_t index;
    bool must_join;     /* whether the URL before this one has a thread, not yet joined */
    pthread_t previous; /* that thread */
};

static struct run *wait_for_turn(struct job *job) {
    if (job->must_join)
        pthread_join(job->previous, NULL);
    job->must_join = false;
    return job->run;
}

static void add_bytes(struct transfer *transfer, const char *bytes, size_t size) {
    int64_t began = transfer_clock();
    struct run *run = wait_for_turn(transfer->arg);
    transfer_clock_rewind(began); /* that wait was not the server's fault */
    printout_add(run->printout, transfer->outcome.index, bytes, size);
    printout_write(run->printout, &run->result);
    if (run->result.output_failed)
        transfer_fail(transfer, STATUS_INTERRUPTED, 0);
}

static void *fetch_one(void *arg) {
    static const struct transfer_owner owner = {.add_bytes = add_bytes};
    struct job *job = arg;
    struct transfer transfer;
    if (transfer_begin(&transfer, job->run->options, job->index, &owner, job))
        fetch(&transfer);
    transfer_end(&transfer);
    struct run *run = wait_for_turn(job);
    printout_report(run->printout, &transfer.outcome);
    printout_write(run->printout, &run->result);
    return NULL;
}

static bool start_thread(pthread_t *thread, struct job *job) {
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    bool started = pthread_create(thread, &attributes, fetch_one, job) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

/* There is one job more than there are URLs. With it, this thread waits for the last URL. */
static void run_jobs(struct run *run, struct job *jobs, size_t count) {
    for (size_t i = 0; i < count; i++) {
        jobs[i].run = run;
        jobs[i].index = i;
        jobs[i + 1].must_join = start_thread(&jobs[i + 1].previous, &jobs[i]);
        if (!jobs[i + 1].must_join) /* the system allows no more, so this thread does the work */
            fetch_one(&jobs[i]);
    }
    wait_for_turn(&jobs[count]);
}

static enum status fetch_all(const struct options *options) {
    struct run run = {.options = options, .printout = printout_new(options)};
    struct job *jobs = calloc(options->urls.count + 1, sizeof *jobs);
    if (run.printout && jobs)
        run_jobs(&run, jobs, options->urls.count);
    else
        run.result.status = options_out_of_memory(options);
    free(jobs);
    free(run.printout);
    return run.result.status;
}

int main(int argc, char **argv) {
    struct rlimit descriptors; /* every URL has a socket open at once */
    if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){descriptors.rlim_max, descriptors.rlim_max});

    struct options options;
    options_init(&options, "Fetch the URLs all at once, a thread for each, and print the bodies.",
                 "--summary http://127.0.0.1:8000/delay/500 http://127.0.0.1:8000/delay/500");
    transfer_catch_stop_signals();
    enum status status = options_read(&options, argc, argv) ? fetch_all(&options) : options.status;
    options_free(&options);
    return (int)status;
}
