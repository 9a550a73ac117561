/* --every and --count. That the beat does not drift takes a fake clock to prove, so it is left to
 * the unit tests. */
#include "monitor.h"

#include <limits.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

static const char *first_round_at_once(void) {
    expect_success(RUN("--every", "3600", "--count", "1", url("/a")), "/a\n",
                   "the first round is now, and nothing waits after the last");
    return OK;
}

static const char *never_early(void) {
    struct process *run = RUN("--every", "0.05", "--count", "4", url("/a"));
    expect_success(run, repeated("/a\n", 4), NULL);
    for (size_t i = 1; i < 4; i++)
        expect_between(format("the milliseconds before round %zu", i + 1),
                       (long)((server_request(web(), i).started - run->started) * 1000),
                       50 * (long)i, LONG_MAX, "a round waits for its tick");
    return OK;
}

static const char *no_overlap(void) {
    struct process *run = START("--every", "0.01", "--count", "3", url("/hold"));
    server_await(web(), 1, NULL);
    allow_time();
    expect_number("the number of requests while the first round is withheld",
                  (long)server_requests(web()), 1, "a tick that comes during a round is dropped");
    release_until_it_ends(run);
    expect_success(run, repeated("/hold\n", 3), "a tick that was dropped does not count");
    return OK;
}

/* Runs two rounds against a server that gives these two replies. */
static struct process *run_two_rounds(const char *first, const char *second) {
    int listener = net_listen(AF_INET);
    struct process *run = START("--every", "0.01", "--count", "2",
                                format("http://127.0.0.1:%d/", net_port(listener)));
    for (const char *const *reply = ARGS(first, second); *reply; reply++) {
        int client = accept_client(listener);
        struct buffer request = {0};
        net_receive_until(client, &request, "\r\n\r\n");
        buffer_free(&request);
        net_send_text(client, *reply);
        close(client);
    }
    return run;
}

static const char *last_round_counts(void) {
    const char *up = "HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\nup\n";
    const char *cause = "a failure does not stop the rounds, and the last gives the exit code";
    expect_failure(run_two_rounds("", up), 0, "up\n", cause);
    expect_failure(run_two_rounds(up, ""), EXIT_EMPTY_REPLY, "up\n", cause);
    return OK;
}

static const char *stopped_between_rounds(void) {
    struct process *run = start_monitor(fetcher(ARGS("--every", "3600", "--summary", url("/a"))));
    process_signal(run, SIGINT);
    expect_death_by(run, SIGINT, "a signal must wake the loop");
    expect_summary(run, 0, "200", 3, url("/a"));
    expect_number("the number of lines", occurrences(run->out.data, "\n"), 1, NULL);
    return OK;
}

static const char *stdin_every_round(void) {
    struct command command = fetcher(ARGS("--every", "0.01", "--count", "2", "--urls", "-"));
    command.input = copies_of_url("/a", 1);
    expect_success(process_run(command), "/a\n/a\n", "read the list once, and keep it");
    return OK;
}

static const char *rounds_leak_nothing(void) {
    struct command command =
        fetcher(ARGS("--every", "0.001", "--count", "50", url("/a"), url("/b")));
    command.max_descriptors = 32;
    expect_success(process_run(command), repeated("/a\n/b\n", 50),
                   "a round leaves a descriptor open");
    return OK;
}

static const char *default_limit(void) {
    struct command command = fetcher(ARGS("--every", "1", "--count", "1", url("/hold")));
    command.watchdog = 45;
    struct process *run = process_run(command);
    expect_failure(run, EXIT_TIMED_OUT, "", "one silent server must not stop a monitor for good");
    expect_between("the run's seconds", (long)(run->ended - run->started), 30, LONG_MAX, NULL);
    return OK;
}

const struct scenario rounds[] = {
    {"first-round-at-once", "the first round does not wait for a tick", first_round_at_once,
     FROM_STAGE_4(OK)},
    {"never-early", "no later round comes before its tick", never_early, FROM_STAGE_4(OK)},
    {"no-overlap", "a tick during a round is dropped, and not counted", no_overlap,
     FROM_STAGE_4(OK)},
    {"last-round-counts", "the exit code is the last round's", last_round_counts, FROM_STAGE_4(OK)},
    {"stopped-between-rounds", "each round is flushed, and SIGINT ends the wait for the next",
     stopped_between_rounds, FROM_STAGE_4(OK)},
    {"stdin-every-round", "a list from standard input serves every round", stdin_every_round,
     FROM_STAGE_4(OK)},
    {"rounds-leak-nothing", "50 rounds succeed under ulimit -n 32", rounds_leak_nothing,
     FROM_STAGE_4(OK)},
    {"default-limit", "under --every, --max-time is 30 by default", default_limit, FROM_STAGE_4(OK),
     .is_slow = true},
    {0},
};
