/* The options of stage 1, usage errors, and the exit code of a run with several URLs. */
#include "fetcher.h"

#include <string.h>

static const char *one_url(void) {
    expect_success(RUN(url("/hello")), "/hello\n", "print the body, and not the head");
    const char *head = server_request(web(), 0).head;
    expect_contains("the request", head, "GET /hello HTTP/1.1\r\n", NULL);
    expect_contains("the request", head, "\r\nConnection: close\r\n", NULL);
    expect_number("the number of connections", (long)server_connections(web()), 1, NULL);
    return OK;
}

static const char *include(void) {
    const char *reply = "HTTP/1.1 200 OK\r\nX-Odd:  spacing \r\nContent-Length: 3\r\n\r\nhi\n";
    const char *address = server_script(web(), (struct script){.bytes = reply});
    const char *cause = "each head is printed as it came, ahead of its own body";
    expect_success(RUN("-i", address), reply, cause);
    expect_success(RUN(address, "--include", address), repeated(reply, 2), cause);
    return OK;
}

static const char *summary(void) {
    const char *late = url("/delay/50"), *missing = url("/status/404"), *cut = url("/truncate");
    const char *chunks = url("/chunked/70000");
    struct process *run = RUN("--summary", late, missing, cut, chunks);
    expect_exit(run, EXIT_CUT_SHORT, NULL);
    long milliseconds = expect_summary(run, 0, "200", 10, late);
    expect_between("the milliseconds of a reply that was 50 ms late", milliseconds, 49,
                   (long)((run->ended - run->started) * 1000) + 1, "the unit is wrong");
    expect_summary(run, 1, "404", 12, missing);
    expect_summary(run, 2, "ERR", 5, cut);
    expect_summary(run, 3, "200", 70000, chunks);
    expect_number("the number of lines", occurrences(run->out.data, "\n"), 4, NULL);
    return OK;
}

static const char *url_list(void) {
    const char *text = format("# a comment\n%s\n\n%s\n", url("/b"), url("/c"));
    expect_success(RUN("--urls", temp_file("my urls.txt", text), url("/a")), "/a\n/b\n/c\n",
                   "the list comes after the arguments, less its blank and # lines");
    expect_case("--urls -");
    struct command command = fetcher(ARGS("--urls", "-"));
    command.input = text;
    expect_success(process_run(command), "/b\n/c\n", "- is standard input");
    return OK;
}

static const char *first_failure(void) {
    const char *late_cut = server_script(
        web(), (struct script){.bytes = "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\ncut\n",
                               .split = 5,
                               .pause = 0.05});
    const char *refusing = refusing_url();
    struct process *run = RUN(url("/a"), late_cut, refusing, url("/b"));
    expect_exit(run, EXIT_CUT_SHORT, "the first failure in argument order counts, not in time");
    expect_text("the output", run->out.data, "/a\ncut\n/b\n", "one failure must not stop the rest");
    expect_number("the number of lines on standard error", occurrences(run->err.data, "\n"), 2,
                  "each failed URL gets one line");
    const char *cause = "a message names the program, the URL and the cause";
    expect_contains("standard error", run->err.data, strrchr(tested_program(), '/') + 1, cause);
    expect_contains("standard error", run->err.data, late_cut, cause);
    expect_contains("standard error", run->err.data, refusing, cause);
    if (is_ours())
        expect_true(strstr(run->err.data, late_cut) < strstr(run->err.data, refusing),
                    "the messages to be in argument order", NULL);
    return OK;
}

static const char *help(void) {
    static const struct {
        const char *name;
        int stage;
    } options[] = {{"--urls", 1},    {"--include", 1},      {"--summary", 1},    {"--max-time", 1},
                   {"--version", 1}, {"--parallel-max", 2}, {"--every", 4},      {"--count", 4},
                   {"--log", 4},     {"--autoreload", 5},   {"--check-time", 5}, {"--watch", 5}};
    struct process *run = RUN("--help");
    expect_exit(run, 0, NULL);
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        if (options[i].stage <= tested_stage())
            expect_contains("the help", run->out.data, options[i].name, NULL);
        else
            expect_lacks("the help", run->out.data, options[i].name, "that is a later stage's");
    }
    expect_true(strstr(run->out.data, "xample") || strstr(run->out.data, "http://"),
                "the help to have an example", NULL);
    expect_success(RUN("-h"), run->out.data, "-h is --help");
    return OK;
}

static const char *version(void) {
    struct process *run = RUN("--version");
    expect_exit(run, 0, NULL);
    expect_true(strpbrk(run->out.data, "0123456789"), "a version on standard output", NULL);
    return OK;
}

/* A good URL follows the arguments, and must not be fetched. */
static void expect_refusal(const char *const *arguments, const char *const *mentions) {
    struct args args = {0};
    args_add_all(&args, arguments);
    args_add(&args, url("/unwanted"));
    struct process *run = process_run(fetcher(args.items));
    expect_failure(run, EXIT_USAGE, "", "check the whole command line before fetching anything");
    expect_mention(run, mentions);
    expect_number("the number of connections", (long)server_connections(web()), 0, NULL);
}

static const char *usage(void) {
    expect_failure(process_run(fetcher(NULL)), EXIT_USAGE, "", "no URL is a usage error");
    expect_failure(RUN(url("/unwanted"), "--max-time"), EXIT_USAGE, "", "the value is missing");
    expect_refusal(ARGS("--no-such-option"), ARGS("no-such-option"));
    if (is_ours())
        expect_refusal(ARGS("--sum"), ARGS("--sum")); /* a name is written in full */
    expect_refusal(ARGS("--urls", temp_path("absent.txt")), ARGS("absent.txt"));
    expect_refusal(ARGS("--urls", temp_folder("a-folder")), ARGS("a-folder"));
    return OK;
}

static const char *bad_max_time(void) {
    for (const char *const *value = ARGS("1,5", "-1", "nan", "inf", "1s", ""); *value; value++)
        expect_refusal(ARGS("--max-time", *value), ARGS("max-time"));
    return OK;
}

/* A stage that has the option refuses the value, and an earlier one refuses the option. */
static const char *bad_later_options(void) {
    expect_refusal(ARGS("--parallel-max", "0"), ARGS("parallel-max"));
    expect_refusal(ARGS("--parallel-max", "2.5"), ARGS("parallel-max"));
    expect_refusal(ARGS("--every", "0"), ARGS("every"));
    expect_refusal(ARGS("--count", "-1", "--every", "1"), ARGS("count"));
    expect_refusal(ARGS("--check-time", "0", "--autoreload", "--every", "1"), ARGS("check-time"));
    expect_refusal(ARGS("--autoreload", "--every", "1", "--urls", "-"), ARGS("autoreload", "urls"));
    return OK;
}

static const char *lone_options(void) {
    expect_refusal(ARGS("--autoreload"), ARGS("autoreload", "every"));
    if (is_ours()) {
        expect_refusal(ARGS("--count", "2"), ARGS("count"));
        expect_refusal(ARGS("--watch", temp_file("file", ""), "--every", "1"), ARGS("watch"));
        expect_refusal(ARGS("--check-time", "1", "--every", "1"), ARGS("check-time"));
    }
    return OK;
}

/* ---- Which stage is the first to take each option ---- */

/* A stage that takes the options goes on to the URL, and fails with another code than "usage". */
static const char *try_options(const char *const *options) {
    struct args args = {0};
    args_add_all(&args, options);
    args_add(&args, refusing_url());
    return process_run(fetcher(args.items))->exit_code == EXIT_USAGE ? "refused" : "taken";
}

static const char *parallel_max(void) {
    return try_options(ARGS("--parallel-max", "1"));
}

static const char *every(void) {
    return try_options(ARGS("--every", "1", "--count", "1"));
}

static const char *log_option(void) {
    return try_options(ARGS("--log"));
}

static const char *autoreload(void) {
    return try_options(ARGS("--every", "1", "--count", "1", "--autoreload"));
}

const struct scenario command_line[] = {
    {"one-url", "sends GET with Connection: close, and prints the body", one_url, EVERY_STAGE(OK)},
    {"include", "-i prints each head before its body", include, EVERY_STAGE(OK)},
    {"summary", "--summary prints a line of four fields for each URL", summary, EVERY_STAGE(OK)},
    {"url-list", "--urls reads a file or standard input", url_list, EVERY_STAGE(OK)},
    {"first-failure", "the rest go on, and the first failure gives the exit code", first_failure,
     EVERY_STAGE(OK)},
    {"help", "--help lists this stage's options and no others", help, EVERY_STAGE(OK)},
    {"version", "--version prints one", version, EVERY_STAGE(OK)},
    {"usage", "no URL, an unknown option or an unreadable list is exit 2", usage, EVERY_STAGE(OK)},
    {"bad-max-time", "1,5 and -1 and nan are exit 2, naming the option", bad_max_time,
     EVERY_STAGE(OK)},
    {"bad-later-options", "so are --every 0, and --autoreload with --urls -", bad_later_options,
     EVERY_STAGE(OK)},
    {"lone-options", "so is an option without the one that it depends on", lone_options,
     EVERY_STAGE(OK)},
    {"option-parallel-max", "--parallel-max comes with stage 2", parallel_max,
     .outcomes = {"refused", "taken"}},
    {"option-every", "--every and --count come with stage 4", every,
     .outcomes = {[2] = "refused", "taken"}},
    {"option-log", "--log comes with stage 4", log_option, .outcomes = {[2] = "refused", "taken"}},
    {"option-autoreload", "--autoreload comes with stage 5", autoreload,
     .outcomes = {[3] = "refused", "taken"}},
    {0},
};
