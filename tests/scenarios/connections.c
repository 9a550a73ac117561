/* One connection from its start to its end: what the server sends, how the socket fails, and the
 * back end that waits for it. */
#include "fetcher.h"

#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* ---- Where a body ends, and what a bad reply earns ---- */

#define STATUS_LINE "HTTP/1.1 200 OK\r\n"
#define COUNTED STATUS_LINE "Content-Length: 6\r\n\r\nhello\n"
#define CHUNKED_HEAD STATUS_LINE "Transfer-Encoding: chunked\r\n\r\n"
#define CHUNKED CHUNKED_HEAD "2\r\nhe\r\n4\r\nllo\n\r\n0\r\n\r\n"
#define UNTIL_CLOSE STATUS_LINE "\r\nhello\n"

static const char *serve(const char *reply, enum ending ending) {
    expect_case("the reply %.120s", escaped(reply, strlen(reply)));
    return server_script(web(), (struct script){.bytes = reply, .ending = ending});
}

/* The server keeps the connection open, so a program that waits for the close hangs. */
static void expect_body(const char *reply, const char *body) {
    expect_success(RUN(serve(reply, THEN_STAY_OPEN)), body,
                   "the head says where the body ends: stop there, without waiting for a close");
}

static const char *content_length(void) {
    expect_body(COUNTED, "hello\n");
    expect_body(STATUS_LINE "cOnTeNt-LeNgTh:6\r\n\r\nhello\nand more", "hello\n");
    expect_body("HTTP/1.1 204 No Content\r\n\r\n", "");
    expect_body(STATUS_LINE "Content-Length: 0\r\n\r\n", "");
    return OK;
}

static const char *chunked(void) {
    expect_body(CHUNKED, "hello\n");
    expect_body(STATUS_LINE "TRANSFER-encoding: Chunked\r\n\r\n"
                            "A;name=value\r\n0123456789\r\n0\r\nTrailer: x\r\n\r\n",
                "0123456789");
    return OK;
}

static const char *until_close(void) {
    expect_success(RUN(serve(UNTIL_CLOSE, THEN_CLOSE), url("/until-close/200000")),
                   format("hello\n%s", body_of_size(200000)),
                   "with no length and no chunks, the close is the end of the body");
    return OK;
}

static const char *interim(void) {
    expect_body(
        "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" COUNTED,
        "hello\n");
    return OK;
}

static const char *any_status(void) {
    const char *moved =
        serve(format("HTTP/1.1 302 Found\r\nLocation: %s\r\nContent-Length: 6\r\n\r\nmoved\n",
                     url("/new")),
              THEN_CLOSE);
    expect_success(RUN(url("/status/404"), url("/status/500"), moved),
                   "/status/404\n/status/500\nmoved\n",
                   "any complete reply is a success, and a redirect is not followed");
    return OK;
}

static const char *nul_bytes(void) {
    static const char reply[] = STATUS_LINE "Content-Length: 6\r\n\r\n\0a\0\r\n\xff";
    const char *address =
        server_script(web(), (struct script){.bytes = reply, .size = sizeof reply - 1});
    struct process *run = RUN(address, address);
    expect_exit(run, 0, NULL);
    expect_bytes("the output", &run->out, "\0a\0\r\n\xff\0a\0\r\n\xff", 12,
                 "a body is bytes and not a string: use fwrite");
    return OK;
}

static const char *split_anywhere(void) {
    struct args args = {0};
    for (const char *const *reply = ARGS(COUNTED, CHUNKED, UNTIL_CLOSE); *reply; reply++) {
        struct script script = {.bytes = *reply, .piece = 1, .pause = 0.001};
        args_add(&args, server_script(web(), script));
        for (script.piece = 0, script.split = 1; script.split < strlen(*reply); script.split++)
            args_add(&args, server_script(web(), script));
    }
    expect_success(process_run(fetcher(args.items)), repeated("hello\n", args.count),
                   "one recv may end anywhere, even between a CR and its LF");
    return OK;
}

static void expect_cut_short(const char *reply, const char *arrived) {
    expect_failure(RUN(serve(reply, THEN_CLOSE)), EXIT_CUT_SHORT, arrived,
                   "a close before the promised end is not the end of the reply");
}

static const char *cut_short(void) {
    expect_cut_short(STATUS_LINE "Content-Length: 10\r\n\r\nhello\n", "hello\n");
    expect_cut_short(STATUS_LINE "Content-Le", "");
    expect_cut_short(CHUNKED_HEAD "2\r\nhe\r\n", "he");
    return OK;
}

static void expect_malformed(const char *reply) {
    expect_failure(RUN(serve(reply, THEN_STAY_OPEN)), EXIT_MALFORMED, "",
                   "give up as soon as the reply cannot be right, without waiting for more");
}

static const char *malformed(void) {
    expect_malformed(STATUS_LINE "Content-Length: -1\r\n\r\n");
    expect_malformed(STATUS_LINE "Content-Length: 5\r\nContent-Length: 6\r\n\r\nhello\n");
    expect_malformed(CHUNKED_HEAD "xyz\r\nhello\n\r\n");
    expect_malformed("220 mail.test ready\r\n");
    return OK;
}

static const char *huge_head(void) {
    const char *header = format("X-Padding: %s\r\n", repeated("x", 1011)); /* 1 KiB */
    expect_body(format(STATUS_LINE "%sContent-Length: 3\r\n\r\nhi\n", repeated(header, 255)),
                "hi\n");
    expect_malformed(format(STATUS_LINE "%s", repeated(header, 257)));
    expect_malformed(format(STATUS_LINE "X-Endless: %s", repeated("x", (size_t)257 * 1024)));
    return OK;
}

const struct scenario replies[] = {
    {"content-length", "the body ends at its length, with no wait for a close", content_length,
     EVERY_STAGE(OK)},
    {"chunked", "chunks are decoded, less their extensions and trailers", chunked, EVERY_STAGE(OK)},
    {"until-close", "a body with no length ends at the close", until_close, EVERY_STAGE(OK)},
    {"interim", "1xx replies are skipped", interim, EVERY_STAGE(OK)},
    {"any-status", "404, 500 and 302 are printed, and are exit 0", any_status, EVERY_STAGE(OK)},
    {"nul-bytes", "a body may hold any byte", nul_bytes, EVERY_STAGE(OK)},
    {"split-anywhere", "a reply split at each byte in turn gives the same body", split_anywhere,
     EVERY_STAGE(OK)},
    {"cut-short", "a body, head or chunk list that stops early is exit 18", cut_short,
     EVERY_STAGE(OK)},
    {"malformed", "a bad length, a bad chunk size or no HTTP is exit 8, at once", malformed,
     EVERY_STAGE(OK)},
    {"huge-head", "so is a head over 256 KiB", huge_head, EVERY_STAGE(OK)},
    {0},
};

/* ---- Connections that fail, calls that stop early, and output that fails ---- */

static const char *closed_port(void) {
    expect_failure(RUN(refusing_url(), url("/next")), EXIT_CONNECT, "/next\n",
                   "a socket also becomes writable when connect has failed: ask SO_ERROR");
    return OK;
}

static const char *empty_reply(void) {
    expect_failure(RUN(url("/empty")), EXIT_EMPTY_REPLY, "", "a close before the first byte");
    return OK;
}

static const char *reset(void) {
    const char *cause = "a reset is recv returning -1, which is not the end of a body";
    expect_failure(RUN(url("/reset")), EXIT_RECEIVE, "", cause);
    struct script script = {.bytes = "HTTP/1.1 200 OK\r\n\r\n", .ending = THEN_RESET};
    expect_failure(RUN(server_script(web(), script)), EXIT_RECEIVE, "", cause);
    return OK;
}

/* Loads preload/stutter.c, so that a request takes many calls of send. */
static struct command stuttering(struct command command) {
    struct args env = {0};
    args_add(&env, format("STUTTER_MARK=%s", temp_path("stuttered")));
    command.env = env.items;
    command.preload = preload_path("stutter");
    return command;
}

/* The first send after the close draws a reset, and the next one gets EPIPE. */
static const char *early_close(void) {
    int listener = net_listen(AF_INET);
    const char *address =
        format("http://127.0.0.1:%d/%s", net_port(listener), repeated("\xc3\xa9", 16000));
    struct process *run = process_start(stuttering(fetcher(ARGS(address))));
    int client = accept_client(listener);
    shutdown(client, SHUT_WR);
    close(client);
    process_wait(run);
    int code = run->exit_code; /* which of the three depends on how far the program had got */
    expect_failure(run, code == EXIT_RECEIVE || code == EXIT_EMPTY_REPLY ? code : EXIT_SEND, "",
                   "send to a closed connection raises SIGPIPE, unless given MSG_NOSIGNAL");
    return OK;
}

static const char *short_calls(void) {
    const char *path = format("/%s", repeated("0123456789", 50));
    struct process *run = process_run(stuttering(fetcher(ARGS(url(path), url("/chunked/500")))));
    if (!file_exists(temp_path("stuttered")))
        skip("the program does not use the stand-in for send");
    expect_success(run, format("%s\n%s", path, body_of_size(500)),
                   "send may take only some bytes, and EINTR means try again");
    return OK;
}

/* What Ctrl-Z and fg do. On Linux it makes epoll_wait, and a recv with a timeout, fail with EINTR.
 */
static const char *stopped_and_continued(void) {
    struct process *run = START("--max-time", "3600", url("/hold"));
    server_await(web(), 1, NULL);
    for (int i = 0; i < 3; i++) {
        sleep_seconds(scaled(0.01));
        suspend(run, SIGSTOP);
        process_signal(run, SIGCONT);
    }
    server_release(web());
    expect_success(run, "/hold\n", "EINTR from a wait is no failure: wait again");
    return OK;
}

static const char *ignored_signal(void) {
    struct command command = fetcher(ARGS(url("/hold")));
    command.ignored_signal = SIGINT;
    struct process *run = process_start(command);
    server_await(web(), 1, NULL);
    process_signal(run, SIGINT);
    server_release(web());
    process_wait(run);
    if (is_ours() || run->signal != SIGINT) /* the contract allows either */
        expect_success(run, "/hold\n", "a shell ignores SIGINT for a job in the background");
    return OK;
}

static const char *full_disk(void) {
    if (!file_exists("/dev/full"))
        skip("this machine has no /dev/full");
    for (const char *const *path = ARGS("/small", "/bytes/1000000"); *path; path++) {
        struct command command = fetcher(ARGS(url(*path)));
        command.output_path = "/dev/full";
        expect_failure(process_run(command), EXIT_OUTPUT, "",
                       "check fwrite, and also fflush: a small body only fails there");
    }
    return OK;
}

static const char *closed_pipe(void) {
    int ends[2];
    must(pipe(ends) == 0, "pipe");
    close(ends[0]);
    struct command command = fetcher(ARGS(url("/bytes/1000000")));
    command.output_fd = ends[1];
    struct process *run = process_run(command);
    if (is_ours() || run->signal != SIGPIPE) /* the contract allows the custom of Unix filters */
        expect_failure(run, EXIT_OUTPUT, "", "with SIGPIPE ignored, the write fails with EPIPE");
    return OK;
}

const struct scenario sockets[] = {
    {"closed-port", "a refused connection is exit 7, reported once", closed_port, EVERY_STAGE(OK)},
    {"empty-reply", "a close without a word is exit 52", empty_reply, EVERY_STAGE(OK)},
    {"reset", "a reset before or in the reply is exit 56", reset, EVERY_STAGE(OK)},
    {"early-close", "a close during the request is an error, not death by SIGPIPE", early_close,
     EVERY_STAGE(OK)},
    {"short-calls", "short sends, short receives and EINTR change nothing", short_calls,
     EVERY_STAGE(OK)},
    {"stopped-and-continued", "nor do Ctrl-Z and fg during the wait", stopped_and_continued,
     EVERY_STAGE(OK)},
    {"ignored-signal", "a signal that was ignored at the start stays ignored", ignored_signal,
     EVERY_STAGE(OK)},
    {"full-disk", "output to a full disk is exit 23", full_disk, EVERY_STAGE(OK)},
    {"closed-pipe", "so is output to a pipe that nobody reads", closed_pipe, EVERY_STAGE(OK)},
    {0},
};

/* ---- IOLOOP_BACKEND and IOLOOP_TRACE, from stage 2 on ---- */

static struct process *run_with(const char *setting, const char *const *args) {
    struct command command = fetcher(args);
    command.env = ARGS(setting);
    return process_run(command);
}

/* Every way in which a socket becomes ready: connected, refused, data, close and reset. And none.
 */
static void fetch_on(const char *backend) {
    const char *setting = format("IOLOOP_BACKEND=%s", backend);
    expect_case("%s", setting);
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
}

static const char *backends(void) {
    fetch_on("select");
    fetch_on("poll");
#ifdef __linux__
    fetch_on("epoll");
#else
    fetch_on("kqueue");
#endif
    return OK;
}

static const char *unknown_backend(void) {
    struct process *run = run_with("IOLOOP_BACKEND=abacus", ARGS(url("/a")));
    expect_failure(run, EXIT_USAGE, "", "from stage 2 on, IOLOOP_BACKEND chooses the selector");
    return OK;
}

static const char *trace(void) {
    struct process *run = run_with("IOLOOP_TRACE=1", ARGS(url("/a")));
    expect_exit(run, 0, NULL);
    expect_text("the output", run->out.data, "/a\n", "the trace belongs on standard error");
    return run->err.size > 0 ? "traces" : "ignored";
}

const struct scenario environment[] = {
    {"backends", "success, refusal, reset and timeout on each back end", backends,
     FROM_STAGE_2(OK)},
    {"unknown-backend", "a back end that does not exist is not replaced by another",
     unknown_backend, FROM_STAGE_2(OK)},
    {"trace", "IOLOOP_TRACE=1 writes to standard error only", trace, FROM_STAGE_2("traces"),
     .cause = "from stage 2 on, IOLOOP_TRACE=1 shows each wait"},
    {0},
};
