/* Stage 2: fetch the URLs all at once, on one thread. The loop in `run` is a first event loop,
 * written by hand for this one program. */
#include "clock.h"
#include "options.h"
#include "roster.h"
#include "selector.h"
#include "selector_fetch.h"

#include <errno.h>
#include <stdlib.h>

struct job {
    struct selector *selector;
    struct roster *roster;
    struct fetch *fetches; /* one for each of the roster's seats */
    size_t seats;
};

static void fetched(struct transfer *transfer, void *roster) {
    roster_finish(roster, transfer);
}

static void start_more(struct job *job) {
    size_t seat;
    for (struct transfer *transfer; (transfer = roster_next(job->roster, &seat));) {
        job->fetches[seat] = (struct fetch){
            .selector = job->selector, .transfer = transfer, .done = fetched, .arg = job->roster};
        fetch_get(&job->fetches[seat]);
    }
}

/* The selector knows nothing of deadlines, so every turn looks through all the fetches twice: here
 * to find the nearest deadline, and in fail_due to find those that have passed. */
static int64_t time_to_wait(const struct job *job) {
    int64_t nearest = NEVER;
    for (size_t i = 0; i < job->seats; i++) {
        const struct transfer *transfer = job->fetches[i].transfer;
        if (transfer && transfer->deadline < nearest)
            nearest = transfer->deadline;
    }
    if (nearest == NEVER)
        return SELECTOR_FOREVER;
    int64_t now = ioloop_clock();
    return nearest > now ? nearest - now : 0;
}

/* Fails each fetch whose deadline is `time` or earlier. With NEVER, that is all of them. */
static void fail_due(struct job *job, int64_t time, enum status status, int error) {
    for (size_t i = 0; i < job->seats; i++) {
        if (job->fetches[i].transfer && job->fetches[i].transfer->deadline <= time)
            fetch_fail(&job->fetches[i], status, error);
    }
}

static void run(struct job *job) {
    start_more(job);
    while (!roster_is_finished(job->roster)) {
        if (selector_select(job->selector, time_to_wait(job)) < 0)
            fail_due(job, NEVER, STATUS_RECEIVE, errno);
        selector_dispatch(job->selector);
        fail_due(job, ioloop_clock(), STATUS_TIMED_OUT, 0);
        start_more(job);
    }
    fail_due(job, NEVER, STATUS_INTERRUPTED, 0); /* some are left only if the output has failed */
}

static enum status fetch_all(struct options *options, size_t parallel_max) {
    struct job job = {.selector = selector_new(), .seats = roster_seats(options, parallel_max)};
    if (!job.selector) {
        options_refuse(options, "cannot make a selector", selector_explain(errno));
        return options->status;
    }
    job.fetches = calloc(job.seats, sizeof *job.fetches);
    job.roster = job.fetches ? roster_open(options, job.seats) : NULL;
    if (job.roster)
        run(&job);
    enum status status = job.roster ? roster_close(job.roster) : options_out_of_memory(options);
    free(job.fetches);
    selector_free(job.selector);
    return status;
}

int main(int argc, char **argv) {
    struct options options;
    size_t parallel_max;
    options_init(&options, "Fetch the URLs all at once through a selector, and print the bodies.",
                 "--summary http://127.0.0.1:8000/a http://127.0.0.1:8000/b");
    roster_add_option(&options, &parallel_max);
    enum status status =
        options_read(&options, argc, argv) ? fetch_all(&options, parallel_max) : options.status;
    options_free(&options);
    return (int)status;
}
