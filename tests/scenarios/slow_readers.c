/* Waits that are not the server's fault: a reader that pauses, and a process that is stopped. */
#include "fetcher.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define LIMIT_SECONDS 0.8
#define LIMIT format("--max-time=%f", scaled(LIMIT_SECONDS))

static void outlast_the_limit(void) {
    sleep_seconds(scaled(LIMIT_SECONDS) + 0.15);
}

/* ---- A pipe that is full before the program starts ---- */

struct full_pipe {
    int read_end, write_end;
    size_t filler; /* how many bytes are ahead of the program's */
};

static struct full_pipe full_pipe(int flags) {
    int ends[2];
    must(pipe(ends) == 0 && fcntl(ends[1], F_SETFL, O_NONBLOCK) == 0, "pipe");
    struct full_pipe full = {ends[0], ends[1], 0};
    static const char filler[512];
    for (ssize_t size; (size = write(ends[1], filler, sizeof filler)) > 0;)
        full.filler += (size_t)size;
    must(fcntl(ends[1], F_SETFL, flags) == 0, "fcntl");
    return full;
}

static struct process *start_into(struct full_pipe full, struct command command) {
    command.output_fd = full.write_end;
    return process_start(command);
}

/* Sends standard error where standard output would go, and throws standard output away. */
static struct command errors_only(const char *const *arguments) {
    if (valgrind_is_on())
        skip("Valgrind would judge the shell too");
    struct args args = {0};
    args_add_all(&args, ARGS("-c", "exec \"$0\" \"$@\" 2>&1 >/dev/null", tested_program()));
    args_add_all(&args, arguments);
    return (struct command){.program = "sh", .args = args.items};
}

enum { PIECE_MAX = 64 * 1024 };

/* Returns false at the end of the output. */
static bool read_piece(struct full_pipe full, struct buffer *all, size_t most) {
    char piece[PIECE_MAX];
    WAIT_UNTIL(net_readable(full.read_end, 0.1), "more output", NULL);
    ssize_t size = read(full.read_end, piece, most);
    must(size >= 0, "read");
    buffer_add(all, piece, (size_t)size);
    return size > 0;
}

/* `all` has what has been read of the pipe so far, and is freed. */
static const char *read_rest(struct full_pipe full, struct buffer all) {
    close(full.write_end);
    while (read_piece(full, &all, PIECE_MAX))
        continue;
    const char *text = format("%s", all.data + full.filler);
    buffer_free(&all);
    return text;
}

static const char *read_to_end(struct full_pipe full) {
    return read_rest(full, (struct buffer){0});
}

/* ---- Readers ---- */

/* The first body is too big for any buffer, so it too has to wait for the reader. */
static const char *paused_reader(void) {
    enum { BIG = 2000000 };
    struct full_pipe full = full_pipe(0);
    struct process *run = start_into(full, fetcher(ARGS(LIMIT, url(format("/bytes/%d", BIG)),
                                                        url("/delay/50"), url("/chunked/500000"))));
    server_await(web(), 1, NULL);
    outlast_the_limit();
    expect_number("O_NONBLOCK on the pipe", fcntl(full.write_end, F_GETFL) & O_NONBLOCK, 0,
                  "other programs share that flag");
    const char *output = read_to_end(full);
    expect_success(run, "", "the time spent waiting for the reader is not the server's");
    expect_text("the output", output,
                format("%s/delay/50\n%s", body_of_size(BIG), body_of_size(500000)), NULL);
    return OK;
}

static const char *paused_error_reader(void) {
    struct full_pipe full = full_pipe(0);
    struct process *run =
        start_into(full, errors_only(ARGS(LIMIT, refusing_url(), url("/drip/3/30"))));
    outlast_the_limit();
    const char *errors = read_to_end(full);
    expect_exit(run, EXIT_CONNECT, NULL);
    expect_number("the number of messages", occurrences(errors, "\n"), 1,
                  "the time spent waiting to write a message is not the server's");
    return OK;
}

static const char *fetching_while_paused(void) {
    struct full_pipe full = full_pipe(0);
    struct process *run = start_into(full, fetcher(ARGS("--parallel-max=1", url("/a"), url("/b"))));
    server_await(web(), 1, NULL);
    bool went_on;
    OBSERVE(went_on, server_count(web(), "/b") > 0, "goes on");
    expect_text("the output", read_to_end(full), "/a\n/b\n", NULL);
    expect_success(run, "", NULL);
    return went_on ? "goes on" : "stalls";
}

/* The reader pauses in the middle of a large body. The third URL starts when the second ends. */
static const char *pipe_fills_up(void) {
    enum { BIG = 8000000 };
    struct full_pipe output = full_pipe(0);
    struct process *run = start_into(
        output,
        fetcher(ARGS("--parallel-max=2", url(format("/bytes/%d", BIG)), url("/hold"), url("/c"))));
    server_await(web(), 2, NULL);
    struct buffer taken = {0};
    while (taken.size < BIG / 4)
        read_piece(output, &taken, PIECE_MAX);
    allow_time();
    server_release(web());
    server_await(web(), 3, "a write that may not fit in the pipe belongs on the other thread");
    expect_text("the output", read_rest(output, taken), format("%s/hold\n/c\n", body_of_size(BIG)),
                NULL);
    expect_success(run, "", NULL);
    return OK;
}

static const char *nonblocking_output(void) {
    struct full_pipe full = full_pipe(O_NONBLOCK);
    struct process *run = start_into(full, fetcher(ARGS(url("/bytes/500000"))));
    server_await(web(), 1, NULL);
    allow_time();
    const char *output = read_to_end(full);
    expect_success(run, "", "EAGAIN from a write means wait, and then write again");
    expect_text("the output", output, body_of_size(500000), NULL);
    return OK;
}

static const char *nonblocking_errors(void) {
    struct full_pipe full = full_pipe(O_NONBLOCK);
    struct process *run = start_into(full, errors_only(ARGS(url("/empty"))));
    server_await(web(), 1, NULL);
    allow_time();
    expect_contains("standard error", read_to_end(full), "empty reply", "EAGAIN lost the message");
    expect_exit(run, EXIT_EMPTY_REPLY, NULL);
    return OK;
}

/* The shell passes on the pipe as standard input. It came to the shell as standard output. */
static const char *nonblocking_input(void) {
    if (valgrind_is_on())
        skip("Valgrind would judge the shell too");
    int ends[2];
    must(pipe(ends) == 0 && fcntl(ends[0], F_SETFL, O_NONBLOCK) == 0 &&
             fcntl(ends[1], F_SETFD, FD_CLOEXEC) == 0,
         "pipe");
    struct process *run = process_start((struct command){
        .program = "sh",
        .args = ARGS("-c", "exec \"$0\" --urls - <&1 >/dev/null", tested_program()),
        .output_fd = ends[0]});
    allow_time();
    const char *list = copies_of_url("/a", 1);
    must(write(ends[1], list, strlen(list)) > 0, "write");
    close(ends[1]);
    expect_success(run, "", "EAGAIN from a read means wait, and then read again");
    expect_number("the number of requests", (long)server_requests(web()), 1, NULL);
    return OK;
}

static const char *nobody_reads(void) {
    if (valgrind_is_on())
        skip("the program dies with no chance to free anything");
    struct process *out = start_into(full_pipe(0), fetcher(ARGS(url("/bytes/1000000"))));
    struct process *err = start_into(full_pipe(0), errors_only(ARGS(url("/empty"))));
    server_await(web(), 2, NULL);
    allow_time();
    process_signal(out, SIGTERM);
    process_signal(err, SIGINT);
    expect_death_by(out, SIGTERM, "a full standard output must not keep the program alive");
    expect_death_by(err, SIGINT, "a full standard error must not keep the program alive");
    expect_mention(out, ARGS("not being read"));
    return OK;
}

struct reader {
    size_t piece;
    bool in_write; /* the signal finds the writer's thread in the middle of a write */
    bool interrupts_again;
    struct full_pipe pipe;
    struct process *run;
    struct buffer taken;
};

/* The second body arrives while the first is withheld. The third request shows that it is whole. */
static void start_with_body_waiting(struct reader *reader, int size) {
    struct server *server = server_start();
    reader->pipe = full_pipe(0);
    reader->run =
        start_into(reader->pipe, fetcher(ARGS("--parallel-max=2", server_url(server, "/hold"),
                                              server_url(server, format("/bytes/%d", size)),
                                              server_url(server, "/empty"))));
    server_await(server, 3, NULL);
    if (!reader->in_write)
        return;
    server_release(server);
    while (reader->taken.size < reader->pipe.filler + PIECE_MAX)
        read_piece(reader->pipe, &reader->taken, 4096);
    allow_time();
}

/* For three seconds, each reader takes a page of its pipe at a time, or only a few bytes. */
static const char *slow_reader_after_ctrl_c(void) {
    enum { SIZE = 2000000, READS = 11 };
    if (valgrind_is_on())
        skip("one program dies with no chance to free anything");
    struct reader readers[] = {{.piece = 4096},
                               {.piece = 16},
                               {.piece = 16, .interrupts_again = true},
                               {.piece = 4096, .in_write = true}};
    struct reader *end = readers + COUNT_OF(readers);
    for (struct reader *reader = readers; reader < end; reader++)
        start_with_body_waiting(reader, SIZE);
    for (struct reader *reader = readers; reader < end; reader++)
        process_signal(reader->run, SIGINT);
    for (int n = 0; n < READS; n++, sleep_seconds(0.3)) {
        for (struct reader *reader = readers; reader < end; reader++)
            read_piece(reader->pipe, &reader->taken, reader->piece);
    }
    for (struct reader *reader = readers; reader < end; reader++) {
        if (reader->interrupts_again)
            process_signal(reader->run, SIGINT);
        close(reader->pipe.write_end);
    }
    for (size_t open = 1; open > 0;) { /* all together, so that none of them stops moving */
        open = 0;
        for (struct reader *reader = readers; reader < end; reader++)
            open += read_piece(reader->pipe, &reader->taken, PIECE_MAX);
    }
    for (struct reader *reader = readers; reader < end; reader++) {
        expect_death_by(reader->run, SIGINT, NULL);
        bool is_whole = ends_with(reader->taken.data + reader->pipe.filler, body_of_size(SIZE));
        expect_number("whether the output is whole", is_whole, !reader->interrupts_again,
                      "give up only on output that has stopped moving, or on a second Ctrl-C");
        buffer_free(&reader->taken);
    }
    return OK;
}

static const char *reload_with_paused_reader(void) {
    struct full_pipe full = full_pipe(0);
    const char *list = temp_file("urls", url("/old"));
    struct process *run = start_into(
        full, fetcher(ARGS("--every=3600", "--autoreload", "--check-time=0.01", "--urls", list)));
    server_await(web(), 1, NULL);
    must(rename(temp_file("new", url("/new")), list) == 0, "rename");
    allow_time();
    char filler[512];
    for (size_t i = 0; i < full.filler / sizeof filler; i++)
        must(read(full.read_end, filler, sizeof filler) == sizeof filler, "read");
    full.filler = 0;
    server_await(web(), 2, "the reload must come once the output has been written");
    process_stop(run, SIGTERM);
    expect_contains("the output", read_to_end(full), "/old\n", "the reload lost waiting output");
    return OK;
}

/* ---- Ctrl-Z or SIGSTOP, and fg after the deadline ---- */

/* Starts the program against a server of the scenario's own, and stops it once it has asked. */
static struct process *stop_after_request(int *client) {
    int listener = net_listen(AF_INET);
    struct process *run = START(LIMIT, format("http://127.0.0.1:%d/", net_port(listener)));
    *client = accept_request(listener);
    suspend(run, SIGSTOP);
    return run;
}

/* Three programs are stopped together, so that the scenario waits only once. */
static const char *stopped_past_deadline(void) {
    int whole_client, part_client, silent_client;
    struct process *whole = stop_after_request(&whole_client);
    struct process *part = stop_after_request(&part_client);
    struct process *silent = stop_after_request(&silent_client);
    net_send_text(whole_client, format("HTTP/1.1 200 OK\r\n\r\n%s", body_of_size(40000)));
    close(whole_client);
    net_send_text(part_client, "HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\nab");
    outlast_the_limit();

    process_signal(whole, SIGCONT);
    expect_success(whole, body_of_size(40000), "read what has arrived before judging a deadline");
    process_signal(part, SIGCONT);
    process_await_out(part, "ab", 1, NULL);
    net_send_text(part_client, "cd");
    expect_success(part, "abcd", "a server cannot send more while we do not read");
    process_signal(silent, SIGCONT);
    expect_failure(silent, EXIT_TIMED_OUT, "", "a server that sent nothing has had its time");
    return OK;
}

/* Ctrl-Z is SIGTSTP. Each stop outlasts the limit, and the URL must still have time left. */
static const char *time_before_ctrl_z(void) {
    if (valgrind_is_on())
        skip("Valgrind does not stop a program on SIGTSTP");
    struct process *run = START("--summary", LIMIT, url("/hold"));
    server_await(web(), 1, NULL);
    for (int stops = 0; stops < 2; stops++) {
        sleep_seconds(0.1);
        suspend(run, SIGTSTP);
        outlast_the_limit();
        process_signal(run, SIGCONT);
    }
    server_release(web());
    expect_exit(run, 0, "the time for which we were stopped is not the server's");
    expect_between("the milliseconds", expect_summary(run, 0, "200", 6, url("/hold")), 100,
                   (long)scaled(1000 * LIMIT_SECONDS),
                   "the time before a stop counts, and the stop does not");
    return OK;
}

static const char *stopped_in_lookup(void) {
    struct process *run =
        process_start(needing_lookups(fetcher(ARGS(LIMIT, url_at("held.test", "/a")))));
    WAIT_UNTIL(lookup_has_begun("held.test"), "a lookup", NULL);
    suspend(run, SIGSTOP);
    lookups_release();
    outlast_the_limit();
    process_signal(run, SIGCONT);
    expect_success(run, "/a\n", "the server had not even been asked");
    return OK;
}

static const char *endless_stream(void) {
    struct command command = fetcher(ARGS("-m", "0.1", url("/until-close/1000000000000000")));
    command.output_path = "/dev/null";
    expect_failure(process_run(command), EXIT_TIMED_OUT, "",
                   "at the deadline, read what has arrived and no more");
    return OK;
}

/* Stages 4 and 5 keep time with stage 3's code. */
#define FIRST_THREE .outcomes = {OK, OK, OK}

const struct scenario slow_readers[] = {
    {"paused-reader", "a reader that pauses past --max-time loses nothing", paused_reader,
     EVERY_STAGE(OK)},
    {"paused-error-reader", "nor does one that reads standard error", paused_error_reader,
     FIRST_THREE},
    {"fetching-while-paused", "is the next URL fetched while the reader pauses?",
     fetching_while_paused, .outcomes = {NULL, "stalls", "goes on", "goes on", "goes on"},
     .cause = "a write blocks; from stage 3 on, it runs on another thread"},
    {"pipe-fills-up", "it is, even after a large body has filled the pipe", pipe_fills_up,
     ON_STAGE(3, OK)},
    {"nonblocking-output", "a non-blocking standard output gets every byte", nonblocking_output,
     EVERY_STAGE(OK)},
    {"nonblocking-errors", "so does a non-blocking standard error", nonblocking_errors,
     FIRST_THREE},
    {"nonblocking-input", "a list is read from a non-blocking standard input", nonblocking_input,
     ON_STAGE(1, OK)},
    {"nobody-reads", "one signal ends a program whose pipe is full", nobody_reads,
     FROM_STAGE_3(OK)},
    {"slow-reader-after-ctrl-c", "but a reader that is only slow gets all that had arrived",
     slow_reader_after_ctrl_c, ON_STAGE(3, OK)},
    {"reload-with-paused-reader", "a reload waits until the output is written",
     reload_with_paused_reader, FROM_STAGE_5(OK)},
    {"stopped-past-deadline", "a reply that came during SIGSTOP does not time out",
     stopped_past_deadline, FIRST_THREE},
    {"stopped-in-lookup", "nor does a URL that was stopped before it had asked", stopped_in_lookup,
     FIRST_THREE},
    {"time-before-ctrl-z", "a URL's milliseconds leave out Ctrl-Z, and nothing else",
     time_before_ctrl_z, FIRST_THREE},
    {"endless-stream", "a fast reply with no end still times out", endless_stream, FIRST_THREE},
    {0},
};
