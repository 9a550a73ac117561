/* Connections that fail, calls that stop early, and output that cannot be written. */
#include "fetcher.h"

#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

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
        process_signal(run, SIGSTOP);
        siginfo_t about; /* WNOWAIT leaves an exit for process_wait to find */
        must(waitid(P_PID, (id_t)run->pid, &about, WSTOPPED | WEXITED | WNOWAIT) == 0, "waitid");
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
