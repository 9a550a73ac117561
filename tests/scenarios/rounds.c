/* --every and --count. That the beat does not drift takes a fake clock to prove, so it is left to
 * the unit tests. */
#include "fetcher.h"

#include <limits.h>
#include <regex.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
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
        int client = accept_request(listener);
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

static const char *rounds_leak_nothing(void) {
    struct command command =
        fetcher(ARGS("--every", "0.001", "--count", "50", url("/a"), "--urls", "-"));
    command.input = url("/b");
    command.max_descriptors = 32;
    expect_success(process_run(command), repeated("/a\n/b\n", 50),
                   "a round leaves a descriptor open, or reads the list again");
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

/* ---- --log, and the message about dropped beats ---- */

static void expect_line(const struct process *run, size_t index, const char *fields) {
    const char *pattern =
        format("^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}\\.[0-9]{3}Z\t%s$", fields);
    struct args lines = lines_of(run->out.data);
    const char *line = index < lines.count ? lines.items[index] : "";
    regex_t compiled;
    must(regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB) == 0, "regcomp");
    bool matches = regexec(&compiled, line, 0, NULL, 0) == 0;
    regfree(&compiled);
    if (!matches)
        expect_failed(pattern, line, "a line is time, round, status, bytes, ms, URL and cause");
}

static const char *date_in(int seconds) {
    time_t when = time(NULL) + seconds;
    char *text = arena_alloc(32);
    strftime(text, 32, "%Y-%m-%dT%H:%M:%S", gmtime(&when));
    return text;
}

static const char *log_lines(void) {
    const char *refusing = refusing_url(), *before = date_in(-1);
    struct command command = fetcher(ARGS("--log", "--every=0.01", "--count=2", "--parallel-max=1",
                                          url("/status/404"), refusing, "a\tb"));
    command.env = ARGS("TZ=EAST-9");
    struct process *run = process_run(command);
    expect_exit(run, EXIT_CONNECT, NULL);
    for (size_t round = 1; round <= 2; round++) {
        size_t first = 3 * (round - 1);
        expect_line(run, first, format("%zu\t404\t12\t[0-9]+\t%s\t-", round, url("/status/404")));
        expect_line(run, first + 1,
                    format("%zu\tERR\t0\t[0-9]+\t%s\tcannot connect: [^\t]+", round, refusing));
        expect_line(run, first + 2, format("%zu\tERR\t0\t[0-9]+\ta.x09b\t[^\t]+", round));
    }
    expect_number("the number of lines", occurrences(run->out.data, "\n"), 6, NULL);
    expect_true(strcmp(run->out.data, before) > 0 && strcmp(run->out.data, date_in(2)) < 0,
                "the time to be now, in UTC", NULL);
    expect_failure(RUN("--log", "--summary", url("/a")), EXIT_USAGE, "", NULL);
    return OK;
}

static const char *log_past_hung_url(void) {
    struct process *run = START("--log", "--every=3600", url("/hold"), url("/a"));
    process_await_out(run, "\n", 1, "a line is printed when its URL ends, in any order");
    process_signal(run, SIGTERM);
    expect_death_by(run, SIGTERM, NULL);
    expect_line(run, 0, format("1\t200\t3\t[0-9]+\t%s\t-", url("/a")));
    expect_number("the number of lines", occurrences(run->out.data, "\n"), 1,
                  "a URL that we interrupt is not an outage");
    return OK;
}

static const char *log_exit_code(void) {
    expect_exit(RUN("--log", url("/truncate"), "ftp://a/"), EXIT_CUT_SHORT,
                "the first failure in argument order counts, not in time");
    return OK;
}

static const char *dropped_beats(void) {
    for (const char *const *mode = ARGS("--include", "--summary", "--log"); *mode; mode++) {
        struct server *server = server_start();
        const char *hold = server_url(server, "/hold");
        struct process *run = START(*mode, "--every=0.01", "--count=2", hold);
        process_await_err(run, "beats are dropped", 1, "say so while the URL is still running");
        for (size_t round = 1; round <= 2; round++) {
            server_await(server, round, NULL);
            sleep_seconds(0.03);
            server_release(server);
        }
        expect_exit(run, 0, NULL);
        expect_number("the number of messages", occurrences(run->err.data, "\n"), 1, NULL);
        expect_contains("the message", run->err.data, hold, NULL);
    }
    expect_case("in the final round, after which no beat is wanted");
    struct process *run = RUN("--every=0.01", "--count=1", url("/delay/100"));
    expect_exit(run, 0, NULL);
    expect_text("standard error", run->err.data, "", NULL);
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
    {"rounds-leak-nothing", "50 rounds succeed under ulimit -n 32", rounds_leak_nothing,
     FROM_STAGE_4(OK)},
    {"default-limit", "under --every, --max-time is 30 by default", default_limit, FROM_STAGE_4(OK),
     .is_slow = true},
    {"log-lines", "--log prints seven fields for each URL in each round", log_lines,
     FROM_STAGE_4(OK)},
    {"log-past-hung-url", "a hung URL holds up no line, and gets none when we exit",
     log_past_hung_url, FROM_STAGE_4(OK)},
    {"log-exit-code", "the exit code still goes by argument order", log_exit_code,
     FROM_STAGE_4(OK)},
    {"dropped-beats", "a URL that makes beats drop is named once, in every mode", dropped_beats,
     FROM_STAGE_4(OK)},
    {0},
};
