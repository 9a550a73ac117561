/* Things that could grow without end: the spool, the lookup threads and a list of URLs. */
#include "fetcher.h"

#include <string.h>

enum { MEBIBYTE = 1024 * 1024 };

static const char *spool_in_tmpdir(void) {
    if (valgrind_is_on())
        skip("Valgrind needs TMPDIR itself");
    struct command command =
        fetcher(ARGS("--parallel-max=2", url("/hold"), url("/early"), url("/empty")));
    command.env = ARGS(format("TMPDIR=%s", temp_path("absent")));
    struct process *run = process_start(command);
    server_await(web(), 3, NULL); /* the third shows that the second is over */
    server_release(web());
    expect_exit(run, EXIT_OUTPUT, "the spool belongs in TMPDIR");
    expect_contains("standard error", run->err.data, "TMPDIR", NULL);
    expect_text("the output", run->out.data, "/hold\n", "the URL whose turn it is needs no file");
    return OK;
}

/* When the server last sent any of that reply. */
static double last_sent(const char *target) {
    for (size_t i = 0; i < server_requests(web()); i++) {
        if (strcmp(server_request(web(), i).target, target) == 0)
            return server_request(web(), i).ended;
    }
    return 0;
}

/* A file that grows past the limit on its size kills the program with SIGXFSZ. */
static const char *spool_cap(void) {
    if (valgrind_is_on())
        skip("300 MB take too long under Valgrind");
    const char *big = "/bytes/300000000";
    struct command command = fetcher(ARGS(url("/hold"), url(big)));
    command.output_path = "/dev/null";
    command.max_file_size = 256L * MEBIBYTE;
    struct process *run = process_start(command);
    server_await(web(), 2, NULL);
    for (double before = -1; last_sent(big) > before; allow_time())
        before = last_sent(big);
    server_release(web());
    expect_success(run, "", "when the spool is full, a later URL waits");
    return OK;
}

static const char *lookup_cap(void) {
    enum { CAP = 256 };
    if (valgrind_is_on())
        skip("so many threads take too long under Valgrind");
    const char *list = format("%s%s\n", repeated(format("%s\n", url_at("held.test", "/")), CAP),
                              url_at("last.test", "/last"));
    struct process *run = process_start(needing_lookups(fetcher(
        ARGS("--summary", "--parallel-max=300", "-m", "0.5", "--urls", temp_file("urls", list)))));
    process_await_err(run, "timed out", CAP, NULL);
    allow_time();
    expect_true(!lookup_has_begun("last.test"), "the last lookup to wait for a thread",
                "the thread of a URL that has timed out still counts");
    lookups_release();
    expect_exit(run, EXIT_TIMED_OUT, NULL);
    expect_between("the last URL's milliseconds",
                   expect_summary(run, CAP, "200", 6, url_at("last.test", "/last")), 0, 500,
                   "the wait for a thread must not count towards the limit");
    return OK;
}

/* The URL at the end shows that the list is refused for its size, and before it is all read. */
static const char *endless_list(void) {
    if (valgrind_is_on())
        skip("16 MiB take too long under Valgrind");
    for (const char *const *piece = ARGS("abcdefgh", "\n\n\n\n\n\n\n\n", "#abcdef\n"); *piece;
         piece++) {
        const char *text = format("%s\n%s\n", repeated(*piece, 2 * MEBIBYTE + 1), url("/a"));
        struct process *run = RUN("--urls", temp_file("urls", text));
        expect_failure(run, EXIT_USAGE, "", "input with no URL in it must not be read for ever");
        expect_mention(run, ARGS("16 mib"));
    }
    expect_case("a long line within the limit");
    const char *text = format("%s\n%s\n", repeated("a", MEBIBYTE), url("/a"));
    expect_failure(RUN("--urls", temp_file("urls", text)), EXIT_BAD_URL, "/a\n", NULL);
    return OK;
}

const struct scenario growth[] = {
    {"spool-in-tmpdir", "bodies wait in TMPDIR, and a bad one is named", spool_in_tmpdir,
     FROM_STAGE_2(OK)},
    {"spool-cap", "the spool stops at 256 MiB, and the URL waits", spool_cap,
     .outcomes = {NULL, OK, OK}},
    {"lookup-cap", "256 abandoned lookups make the next one wait", lookup_cap, ON_STAGE(3, OK)},
    {"endless-list", "16 MiB of a list with no URL is exit 2", endless_list, ON_STAGE(1, OK)},
    {0},
};
