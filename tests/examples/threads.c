/* threads: concurrent like stage 2, and at the price of a thread for each URL. */
#include "client.h"

enum { PARTY = 20 };

static struct process *start_on(struct server *server, const char *path) {
    const char *list = temp_file("urls", repeated(format("%s\n", server_url(server, path)), PARTY));
    return process_start(EXAMPLE("--urls", list));
}

static const char *barrier(void) {
    struct process *run = start_on(server_start(), "/barrier/20");
    expect_exit(run, 0, "every URL must be in flight at once");
    expect_text("the output", run->out.data, repeated("/barrier/20\n", PARTY), NULL);
    return OK;
}

static const char *thread_for_each(void) {
    struct server *server = server_start();
    struct process *run = start_on(server, "/hold");
    server_await(server, PARTY, NULL);
    long count = proc_status(run->pid, "Threads");
    server_release(server);
    expect_exit(run, 0, NULL);
    if (count < 0 || is_instrumented())
        skip("the program's threads cannot be counted here");
    expect_number("the number of threads", count, PARTY + 1, NULL);
    return OK;
}

#define THREADS ON_STAGE(1, OK), .program = "threads"

const struct scenario threads[] = {
    {"threads-barrier", "20 requests meet at a barrier", barrier, THREADS},
    {"thread-for-each", "20 URLs take 21 threads", thread_for_each, THREADS},
    {0},
};
