/* IOLOOP_BACKEND and IOLOOP_TRACE. Stage 1 has no selector, so none of these is for it. */
#include "fetcher.h"

static struct process *run_with(const char *setting, const char *const *args) {
    struct command command = fetcher(args);
    command.env = ARGS(setting);
    return process_run(command);
}

/* Every way in which a socket becomes ready: connected, refused, data, close and reset. And none.
 */
static const char *fetch_on(const char *backend) {
    const char *setting = format("IOLOOP_BACKEND=%s", backend);
    const char *meeting = "/barrier/2";
    struct process *run = run_with(setting, ARGS(url(meeting), url(meeting), refusing_url(),
                                                 url("/until-close/300000"), url("/reset")));
    expect_exit(run, EXIT_CONNECT, "a failed connect must be delivered as the WRITE asked for");
    expect_text("the output", run->out.data,
                format("%s\n%s\n%s", meeting, meeting, body_of_size(300000)),
                "a hang-up must be delivered as READ, until all the data has been read");
    expect_number("the number of messages", occurrences(run->err.data, "\n"), 2, NULL);
    expect_failure(run_with(setting, ARGS("-m", "0.02", url("/hold"))), EXIT_TIMED_OUT, "",
                   "the wait must end at its timeout");
    return OK;
}

static const char *on_select(void) {
    return fetch_on("select");
}

static const char *on_poll(void) {
    return fetch_on("poll");
}

#ifdef __linux__
#define NATIVE "epoll"
#else
#define NATIVE "kqueue"
#endif

static const char *on_native(void) {
    return fetch_on(NATIVE);
}

static const char *unknown_backend(void) {
    struct process *run = run_with("IOLOOP_BACKEND=abacus", ARGS(url("/a")));
    if (run->exit_code == 0) {
        expect_success(run, "/a\n", NULL);
        return "ignored";
    }
    expect_true(run->signal == 0 && run->err.size > 0 && server_connections(web()) == 0,
                "a message and an exit, with nothing fetched", NULL);
    return "refused";
}

static const char *trace(void) {
    struct process *run = run_with("IOLOOP_TRACE=1", ARGS(url("/a")));
    expect_exit(run, 0, NULL);
    expect_text("the output", run->out.data, "/a\n", "the trace belongs on standard error");
    return run->err.size > 0 ? "traces" : "ignored";
}

const struct scenario environment[] = {
    {"backend-select", "success, refusal, reset and timeout on select", on_select,
     FROM_STAGE_2(OK)},
    {"backend-poll", "the same on poll", on_poll, FROM_STAGE_2(OK)},
    {"backend-" NATIVE, "the same on " NATIVE, on_native, FROM_STAGE_2(OK)},
    {"unknown-backend", "a back end that does not exist is not replaced by another",
     unknown_backend, FROM_STAGE_2("refused"),
     .cause = "from stage 2 on, IOLOOP_BACKEND chooses the selector"},
    {"trace", "IOLOOP_TRACE=1 writes to standard error only", trace, FROM_STAGE_2("traces"),
     .cause = "from stage 2 on, IOLOOP_TRACE=1 shows each wait"},
    {0},
};
