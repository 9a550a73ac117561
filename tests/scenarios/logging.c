/* --log, and the message about dropped beats. */
#include "fetcher.h"

#include <regex.h>
#include <signal.h>
#include <string.h>
#include <time.h>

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
    char *text = lasting(32);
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

const struct scenario logging[] = {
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
