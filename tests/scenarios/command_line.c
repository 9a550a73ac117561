/* The command line: options, usage errors, the exit code, and URLs as people really write them. */
#include "fetcher.h"

#include <stdlib.h>
#include <string.h>

/* ---- Options ---- */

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

/* A stage that has the option refuses the value, and an earlier one refuses the option. */
static const char *bad_options(void) {
    for (const char *const *value = ARGS("1,5", "-1", "nan", "inf", "1s", ""); *value; value++)
        expect_refusal(ARGS("--max-time", *value), ARGS("max-time"));
    expect_refusal(ARGS("--parallel-max", "0"), ARGS("parallel-max"));
    expect_refusal(ARGS("--parallel-max", "2.5"), ARGS("parallel-max"));
    expect_refusal(ARGS("--every", "0"), ARGS("every"));
    expect_refusal(ARGS("--count", "-1", "--every", "1"), ARGS("count"));
    expect_refusal(ARGS("--check-time", "0", "--autoreload", "--every", "1"), ARGS("check-time"));
    expect_refusal(ARGS("--autoreload", "--every", "1", "--urls", "-"), ARGS("autoreload", "urls"));
    expect_refusal(ARGS("--autoreload"), ARGS("autoreload", "every"));
    if (is_ours()) {
        expect_refusal(ARGS("--count", "2"), ARGS("count"));
        expect_refusal(ARGS("--watch", temp_file("file", ""), "--every", "1"), ARGS("watch"));
        expect_refusal(ARGS("--check-time", "1", "--every", "1"), ARGS("check-time"));
    }
    return OK;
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
    {"bad-options", "so is a bad value, or an option without one that it needs", bad_options,
     EVERY_STAGE(OK)},
    {0},
};

/* ---- URLs and lists of URLs ---- */

static void expect_host(struct server *server, size_t index, const char *host) {
    expect_contains("the request", server_request(server, index).head,
                    format("\r\nHost: %s:%d\r\n", host, server_port(server)),
                    "Host repeats the URL's host and port");
}

static const char *url_forms(void) {
    const char *host = format("127.0.0.1:%d", server_port(web()));
    struct process *run = RUN(format("http://%s", host), format("%s/p", host),
                              format("HTTP://%s/p?k=v#frag", host), format("http://%s?k=v", host));
    expect_success(run, "/\n/p\n/p?k=v\n/?k=v\n",
                   "the scheme is optional, the path is / by default, and a fragment is not sent");
    for (size_t i = 0; i < 4; i++)
        expect_host(web(), i, "127.0.0.1");
    return OK;
}

static const char *ipv6(void) {
    struct server *server = server_start_ipv6();
    if (!server)
        skip("this machine has no ::1");
    expect_success(RUN(server_url(server, "/")), "/\n", "getaddrinfo takes the host without [ ]");
    expect_host(server, 0, "[::1]");
    return OK;
}

static const char *non_ascii(void) {
    expect_success(RUN(url("/caf\xc3\xa9"), url("/a%20b")), "/caf%C3%A9\n/a%20b\n",
                   "bytes outside ASCII are percent-encoded, and a % is left alone");
    return OK;
}

/* Nothing is sent for the URL, and the one after it is fetched all the same. */
static struct process *expect_refused(const char *address, int code) {
    size_t before = server_connections(web());
    struct process *run = process_run(offline(fetcher(ARGS(address, url("/next")))));
    expect_failure(run, code, "/next\n", "check a URL before using any part of it");
    expect_number("the number of connections", (long)(server_connections(web()) - before), 1,
                  "nothing may be sent for a URL that is refused");
    return run;
}

static const char *bad_host_or_port(void) {
    int port = server_port(web());
    expect_refused("http:///p", EXIT_BAD_URL);
    expect_refused(url_at("", "/p"), EXIT_BAD_URL);
    expect_refused(format("http://127.0.0.1:%dx/", port), EXIT_BAD_URL);
    expect_refused(format("http://127.0.0.1:%d/", 65536 + port), EXIT_BAD_URL);
    expect_refused("http://127.0.0.1:65536/", EXIT_BAD_URL);
    return OK;
}

static const char *control_characters(void) {
    const char *cause = "control characters are escaped wherever a URL is printed";
    expect_refused(url("/a b"), EXIT_BAD_URL);
    expect_refused(url("/a\nX-Added:1"), EXIT_BAD_URL);
    expect_lacks("the message", expect_refused(url("/a\rb"), EXIT_BAD_URL)->err.data, "\r", cause);

    struct process *run = RUN("--summary", url("/a\tb\r\n\033[2J"));
    expect_exit(run, EXIT_BAD_URL, NULL);
    expect_number("the number of tabs in the summary", occurrences(run->out.data, "\t"), 3, cause);
    expect_number("the number of lines in it", occurrences(run->out.data, "\n"), 1, cause);
    expect_true(!strpbrk(run->out.data, "\r\033") && !strpbrk(run->err.data, "\r\033"),
                "no raw CR or ESC in the summary or the message", cause);
    return OK;
}

static const char *long_url(void) {
    enum { LIMIT = 32 * 1024 };
    const char *path = format("/%s", repeated("x", LIMIT - strlen(url("/"))));
    expect_case("a URL of just 32 KiB");
    expect_success(RUN(url(path)), format("%s\n", path), NULL);
    expect_case("one byte more");
    expect_refused(format("%sx", url(path)), EXIT_BAD_URL);
    return OK;
}

static const char *password(void) {
    const char *address = url_at("alice:s3cret@127.0.0.1", "/");
    const char *cause = "the password must be masked wherever the URL is printed";
    struct process *run = expect_refused(address, EXIT_BAD_URL);
    expect_lacks("the message", run->err.data, "s3cret", cause);
    expect_mention(run, ARGS("user", "password", "credential"));
    expect_lacks("the summary", RUN("--summary", address)->out.data, "s3cret", cause);
    return OK;
}

static const char *other_schemes(void) {
    int port = server_port(web());
    expect_mention(expect_refused(format("https://127.0.0.1:%d/", port), EXIT_NOT_HTTP),
                   ARGS("tls", "ssl"));
    expect_refused(format("ftp://127.0.0.1:%d/", port), EXIT_NOT_HTTP);
    return OK;
}

static const char *untidy_list(void) {
    const char *a = url("/a"), *b = url("/b");
    const struct {
        const char *name, *text;
    } cases[] = {
        {"CRLF", format("%s\r\n\r\n# note\r\n%s\r\n", a, b)},
        {"a UTF-8 byte order mark", format("\xef\xbb\xbf%s\n%s\n", a, b)},
        {"padding", format("  %s \t\n \n\t%s  \n", a, b)},
        {"no final newline", format("%s\n%s", a, b)},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_case("a list with %s", cases[i].name);
        const char *list = temp_file("urls", cases[i].text);
        expect_success(process_run(offline(fetcher(ARGS("--urls", list)))), "/a\n/b\n",
                       "what an editor adds unseen is no part of a URL");
    }
    return OK;
}

static const char *utf16_list(void) {
    struct buffer text = {0};
    buffer_add(&text, "\xff\xfe", 2);
    for (const char *c = copies_of_url("/a", 1); *c; c++)
        buffer_add(&text, (char[]){*c, '\0'}, 2);
    file_write(temp_path("urls"), text.data, text.size);
    buffer_free(&text);
    struct process *run = process_run(offline(fetcher(ARGS("--urls", temp_path("urls")))));
    expect_failure(run, EXIT_USAGE, "", "a NUL byte ends a C string without a sound");
    expect_mention(run, ARGS("nul", "utf-16", "zero byte"));
    return OK;
}

/* The URL at the end shows that the list is refused for its size, and before it is all read. */
static const char *endless_list(void) {
    if (valgrind_is_on())
        skip("16 MiB take too long under Valgrind");
    for (const char *const *piece = ARGS("abcdefgh", "\n\n\n\n\n\n\n\n", "#abcdef\n"); *piece;
         piece++) {
        const char *text = format("%s\n%s\n", repeated(*piece, 2 * 1024 * 1024 + 1), url("/a"));
        struct process *run = RUN("--urls", temp_file("urls", text));
        expect_failure(run, EXIT_USAGE, "", "input with no URL in it must not be read for ever");
        expect_mention(run, ARGS("16 mib"));
    }
    expect_case("a long line within the limit");
    const char *text = format("%s\n%s\n", repeated("a", 1 << 20), url("/a"));
    expect_failure(RUN("--urls", temp_file("urls", text)), EXIT_BAD_URL, "/a\n", NULL);
    return OK;
}

static const char *unicode_blanks(void) {
    for (const char *const *blank = ARGS("\u3000", "\u2003\u202f", "\u200e\u00a0"); *blank;
         blank++) {
        const char *padded = format("%s%s%s", *blank, url("/a"), *blank);
        const char *list = temp_file("urls", format("%s\n%s\n%s# note", padded, *blank, *blank));
        expect_success(process_run(offline(fetcher(ARGS(padded, "--urls", list)))), "/a\n/a\n",
                       "a blank around a URL is no part of it, in an argument or in a list");
    }
    expect_success(RUN(url("/a\u3000b\u3001")), "/a%E3%80%80b%E3%80%81\n",
                   "only blanks at the ends go");
    return OK;
}

const struct scenario urls[] = {
    {"url-forms", "no path, no scheme, capitals, a query and a fragment", url_forms,
     EVERY_STAGE(OK)},
    {"ipv6", "http://[::1]:PORT/ connects, and Host keeps the brackets", ipv6, EVERY_STAGE(OK)},
    {"non-ascii", "bytes outside ASCII are percent-encoded, once", non_ascii, EVERY_STAGE(OK)},
    {"bad-host-or-port", "no host or a bad port is exit 3, and nothing is sent", bad_host_or_port,
     EVERY_STAGE(OK)},
    {"control-characters", "so are a space, CR and LF, which are printed escaped",
     control_characters, EVERY_STAGE(OK)},
    {"long-url", "32 KiB is fetched, and a byte more is exit 3", long_url, EVERY_STAGE(OK)},
    {"password", "user:password@ is exit 3, and the password is not printed", password,
     EVERY_STAGE(OK)},
    {"other-schemes", "https is exit 1, and is never tried as plain text", other_schemes,
     EVERY_STAGE(OK)},
    {"untidy-list", "CRLF, a BOM, padding and no final newline change nothing", untidy_list,
     EVERY_STAGE(OK)},
    {"utf16-list", "a list with NUL bytes is exit 2, naming the cause", utf16_list,
     EVERY_STAGE(OK)},
    {"endless-list", "so is 16 MiB of a list with no URL", endless_list, ON_STAGE(1, OK)},
    {"unicode-blanks", "U+3000 and other blanks around a URL are dropped", unicode_blanks,
     ON_STAGE(1, OK)},
    {0},
};
