/* The scenarios that run mini.c beside the reference, outside the lessons. They show what the two
 * do alike, and each weakness that a reference starts from. */
#include "fetcher.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define FROM_MINI_2(outcome) .mini = {NULL, outcome, outcome, outcome, outcome}
#define FROM_MINI_3(outcome) .mini = {NULL, NULL, outcome, outcome, outcome}
#define FROM_MINI_4(outcome) .mini = {NULL, NULL, NULL, outcome, outcome}

/* A failure has a message and an exit code that is not 0. */
static bool failed(struct process *run) {
    process_wait(run);
    expect_number("the signal that ended the program", run->signal, 0, NULL);
    expect_true((run->exit_code != 0) == (run->err.size > 0),
                "a message on standard error if the exit code is not 0, and only then", NULL);
    return run->exit_code != 0;
}

/* ---- What they do alike ---- */

static const char *in_pieces(void) {
    static const char reply[] = "HTTP/1.0 200 OK\r\n\r\none\0two";
    struct script script = {reply, sizeof reply - 1, .piece = 5, .pause = 0.002};
    struct process *run = RUN(server_script(web(), script));
    expect_true(!failed(run), "success", NULL);
    size_t hidden = tested_is_mini() ? 0 : strlen("HTTP/1.0 200 OK\r\n\r\n");
    expect_bytes("the output", &run->out, reply + hidden, script.size - hidden,
                 "call recv until it returns 0, and count bytes: a reply is not a string");
    return OK;
}

static const char *errors(void) {
    const char *bad[] = {refusing_url(), url("/reset"), url("/empty"), "missing.test/"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        expect_case("%s", bad[i]);
        struct process *run = process_run(needing_lookups(fetcher(ARGS(bad[i], url("/good")))));
        expect_true(failed(run), "a failure", NULL);
        expect_contains("the message", run->err.data, bad[i], NULL);
        expect_number("the number of messages", occurrences(run->err.data, "\n"), 1, NULL);
        expect_contains("the output", run->out.data, "/good\n", "the other URLs go on");
    }
    return OK;
}

static const char *unsafe_urls(void) {
    int port = server_port(web());
    const char *bad[] = {url("/a b"),
                         url("/a\r\nX:1"),
                         format("https://127.0.0.1:%d/", port),
                         format("127.0.0.1:%d/", port + 65536),
                         format("127.0.0.1:%dx/", port),
                         format("me:secret@127.0.0.1:%d/", port),
                         url(format("/%s", repeated("a", 40000))),
                         "http://",
                         "--no-such-option"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        expect_case("%.60s", escaped(bad[i], strlen(bad[i])));
        struct process *run = process_run(offline(fetcher(ARGS(bad[i]))));
        expect_true(failed(run), "a failure", NULL);
        expect_lacks("the message", run->err.data, "secret", NULL);
    }
    expect_number("the number of connections", (long)server_connections(web()), 0, NULL);
    return OK;
}

static const char *full_disk(void) {
    if (!file_exists("/dev/full"))
        skip("there is no /dev/full");
    struct command command = fetcher(ARGS(url("/a")));
    command.output_path = "/dev/full";
    expect_true(failed(process_run(command)), "a failure", "check fwrite and fflush");
    return OK;
}

/* A new descriptor gets the lowest free number. So with a standard stream closed, a socket could
 * take its place. */
static const char *closed_stream(void) {
    for (const char *const *closing = ARGS(">&-", "2>&-", "<&- >&-"); *closing; closing++) {
        expect_case("started with %s", *closing);
        const char *second = **closing == '2' ? refusing_url() : url("/a");
        int listener = net_listen(AF_INET);
        struct process *run = process_start((struct command){
            .program = "sh",
            .args = ARGS("-c", format("exec \"$0\" \"$@\" %s", *closing), tested_program(),
                         format("127.0.0.1:%d", net_port(listener)), second),
            .is_tool = true});
        WAIT_UNTIL(net_readable(listener, 0.01) || !process_is_running(run),
                   "a connection, or an exit", NULL);
        if (net_readable(listener, 0)) {
            int client = accept_client(listener);
            struct buffer got = {0};
            allow_time();
            net_send_text(client, "HTTP/1.0 200 OK\r\n\r\nfirst\n");
            shutdown(client, SHUT_WR);
            net_receive_all(client, &got);
            const char *head_end = strstr(buffer_text(&got), "\r\n\r\n");
            expect_text("what the first server got, from the end of the request on",
                        head_end ? head_end : "", "\r\n\r\n", NULL);
            buffer_free(&got);
        }
        process_wait(run);
        expect_true(run->exit_code > 0, "an exit code that is not 0", NULL);
    }
    return OK;
}

static const char *bad_numbers(void) {
    const char *bad[] = {"1,5", "-1", "nan", "", "0x10", "1e99", "1.2.3"};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        expect_case("--max-time '%s'", bad[i]);
        expect_exit(RUN("--max-time", bad[i], url("/a")), EXIT_USAGE, NULL);
    }
    expect_exit(RUN(url("/a"), "--max-time"), EXIT_USAGE, NULL);
    if (tested_stage() >= 4) {
        expect_exit(RUN("--every", "0", url("/a")), EXIT_USAGE, NULL);
        expect_exit(RUN("--count", "2", url("/a")), EXIT_USAGE, NULL);
        expect_exit(RUN("--every", "1", "--count", "1.5", url("/a")), EXIT_USAGE, NULL);
    }
    return OK;
}

static const char *time_limit(void) {
    const char *slow[] = {url("/drip/1000000/20"), url_at("held.test", "/")};
    for (size_t i = 0; i < COUNT_OF(slow); i++) {
        expect_case("%s", slow[i]);
        struct process *run =
            process_run(needing_lookups(fetcher(ARGS("--max-time", "0.1", slow[i]))));
        expect_true(failed(run), "a failure", NULL);
        expect_contains("the message", run->err.data, "timed out", NULL);
        expect_true(run->ended - run->started >= 0.1, "the timeout not to be early", NULL);
    }
    return OK;
}

/* Every round times out in the same lookup. Then the lookup ends, and the rounds succeed. */
static const char *lookup_outlasts_round(void) {
    skip_leak_check_of_sudden_death();
    struct process *run = process_start(needing_lookups(fetcher(ARGS(
        "--every", "0.02", "--max-time", format("%f", scaled(0.1)), url_at("held.test", "/a")))));
    process_await_err(run, "timed out", 2, NULL);
    lookups_release();
    process_await_out(run, "/a\n", 2, "a late answer must not break the next round");
    stop_monitor(run);
    return OK;
}

/* ---- Where mini.c is weaker ---- */

static const char *short_reply(void) {
    return failed(RUN(url("/truncate"))) ? "noticed" : "missed";
}

static const char *large_reply(void) {
    struct process *run = RUN(url("/bytes/2000000"));
    if (failed(run)) {
        expect_contains("the message", run->err.data, "1 MiB", "a limit must be named");
        expect_number("the bytes printed", (long)run->out.size, 0, NULL);
        return "refused";
    }
    expect_text("the output", run->out.data, body_of_size(2000000), NULL);
    return OK;
}

static const char *another_address(void) {
    const char *host = format("first-%d.test", net_closed_port());
    return failed(process_run(needing_lookups(fetcher(ARGS(url_at(host, "/a")))))) ? "fails" : OK;
}

static const char *fetch_copies(int count) {
    struct args args = {0};
    for (int i = 0; i < count; i++)
        args_add(&args, url("/a"));
    struct process *run = process_run(fetcher(args.items));
    if (failed(run))
        return run->exit_code == EXIT_USAGE ? "refused" : "fails";
    expect_number("the number of replies", occurrences(run->out.data, "/a\n"), count, NULL);
    return OK;
}

static const char *many_urls(void) {
    if (!valgrind_is_on()) /* it is too slow with a hundred threads */
        expect_text("the outcome for 100 URLs", fetch_copies(100), OK, NULL);
    return fetch_copies(101);
}

static const char *order(void) {
    struct process *run = START(url("/hold"), url("/quick"));
    server_await(web(), 2, NULL);
    bool early;
    OBSERVE(early, process_is_running(run) && strstr(buffer_text(&run->out), "/quick"), "arrival");
    release_until_it_ends(run);
    expect_true(!failed(run), "success", NULL);
    return early ? "arrival" : "argument";
}

/* The first reply fills the pipe. The second is sent in time, while nobody reads the pipe. */
static const char *paused_reader(void) {
    int ends[2];
    must(pipe(ends) == 0, "pipe");
    struct command command =
        needing_lookups(fetcher(ARGS("--max-time", format("%f", scaled(1)),
                                     url_at("held.test", "/bytes/500000"), url("/hold"))));
    command.output_fd = ends[1];
    struct process *run = process_start(command);
    close(ends[1]);
    WAIT_UNTIL(server_count(web(), "/hold") > 0, "a request for the second URL", NULL);
    lookups_release(); /* only now, or mini.c could block in its output before it had asked */
    WAIT_UNTIL(net_readable(ends[0], 0.1), "some output", NULL);
    server_release(web());
    sleep_seconds(scaled(1.1));
    char bytes[4096];
    do {
        WAIT_UNTIL(net_readable(ends[0], 0.1), "more output, or its end", NULL);
    } while (read(ends[0], bytes, sizeof bytes) > 0);
    return failed(run) ? "times out" : OK;
}

static const char *half_written(void) {
    struct buffer whole = {0};
    file_read(bin_path(SUCCESSOR), &whole);
    if (whole.data[0] != '\177' || valgrind_is_on())
        skip("it needs a program in the ELF format, and the kernel's own execv");
    struct command command = fetcher(ARGS("--autoreload", "--every", "3600", url("/a")));
    command.program = install(tested_program(), "monitor");
    struct process *run = start_monitor(command);
    const char *draft = temp_path("half");
    file_write(draft, whole.data, 2048);
    buffer_free(&whole);
    must(chmod(draft, 0755) == 0 && rename(draft, command.program) == 0, "rename");
    WAIT_UNTIL(!process_is_running(run) || strstr(buffer_text(&run->err), "cannot reload"),
               "a reload, or a reason for none", NULL);
    if (!process_is_running(run))
        return "crashes";
    stop_monitor(run);
    return "waits";
}

const struct scenario mini_limits[] = {
    {"in-pieces", "a reply that comes in pieces, and holds a NUL, is printed whole", in_pieces,
     EVERY_STAGE(OK), EVERY_MINI(OK)},
    {"errors", "a URL that fails gets one message, and the others go on", errors, EVERY_STAGE(OK),
     EVERY_MINI(OK)},
    {"unsafe-urls", "a URL that would change the request or its destination is not sent",
     unsafe_urls, EVERY_STAGE(OK), EVERY_MINI(OK)},
    {"output-fails", "output to a full disk is a failure", full_disk, EVERY_STAGE(OK),
     EVERY_MINI(OK)},
    {"closed-stream", "output or a message never goes to a server", closed_stream, EVERY_STAGE(OK),
     EVERY_MINI(OK)},
    {"bad-numbers", "an option's value is checked", bad_numbers, FROM_STAGE_3(OK), FROM_MINI_3(OK)},
    {"time-limit", "--max-time ends a slow reply, and a slow lookup", time_limit, FROM_STAGE_3(OK),
     FROM_MINI_3(OK)},
    {"lookup-outlasts-round", "a lookup may last for several rounds", lookup_outlasts_round,
     FROM_STAGE_4(OK), FROM_MINI_4(OK)},
    {"short-reply", "is a reply that ends before its Content-Length noticed?", short_reply,
     EVERY_STAGE("noticed"), EVERY_MINI("missed")},
    {"large-reply", "a reply of 2 MB", large_reply, EVERY_STAGE(OK), EVERY_MINI("refused")},
    {"another-address", "a name's first address refuses, and its second listens", another_address,
     EVERY_STAGE(OK), EVERY_MINI("fails")},
    {"many-urls", "more than 100 URLs", many_urls, EVERY_STAGE(OK), EVERY_MINI("refused")},
    {"print-order", "in what order are the replies printed?", order, FROM_STAGE_2("argument"),
     FROM_MINI_2("arrival")},
    {"slow-reader", "the reader of the output pauses for longer than --max-time", paused_reader,
     ON_STAGE(3, OK), .mini = {[2] = "times out"}},
    {"half-a-program", "the program's file is replaced by the first part of another", half_written,
     ON_STAGE(5, "waits"), .mini = {[4] = "crashes"}, .on_library = "waits"},
    {0},
};
