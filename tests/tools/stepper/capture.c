/* A thread reads the command's output while the main thread waits for the command to end. */
#include "events.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#define OPENING "\033_ioloop "
#define SHAPE OPENING "00000000000000000000\033\\" /* each 0 stands for any digit */

enum { MARK_SIZE = sizeof SHAPE - 1 };
enum { KEPT_MIB = 4, PIECE_SIZE = 64 * 1024, STREAMS_MAX = 2, POLL_MILLISECONDS = 20 };

struct stream {
    int write_end, read_end;
    const char *path; /* by which the recorder opens it */
    struct marked_text text;
    FILE *copy; /* where the output is passed on to, or NULL */
};

struct capture {
    struct stream streams[STREAMS_MAX];
    size_t stream_count, size;
    struct buffer *events;
    atomic_bool has_ended;
    bool copy_failed;
};

/* ---- Finding the marks. A read may end in the middle of one. ---- */

/* Whether a mark begins here, as far as the bytes go. */
static bool begins_mark(const char *bytes, size_t size) {
    for (size_t i = 0; i < size && i < MARK_SIZE; i++) {
        if (SHAPE[i] == '0' ? !isdigit((unsigned char)bytes[i]) : bytes[i] != SHAPE[i])
            return false;
    }
    return true;
}

size_t marks_next_output(struct marked_text *text, bool is_whole, const char **output) {
    const char *rest = buffer_text(&text->bytes) + text->taken;
    size_t left = text->bytes.size - text->taken;
    for (; left >= MARK_SIZE && begins_mark(rest, left); rest += MARK_SIZE, left -= MARK_SIZE)
        text->after = strtoll(rest + strlen(OPENING), NULL, 10);

    size_t size = 0;
    while (size < left && !begins_mark(rest + size, left - size))
        size++;
    if (size == 0 && is_whole)
        size = left;
    *output = rest;
    text->taken = text->bytes.size - left + size;
    if (size == 0 && text->taken > 0) { /* keep only what may be the start of a mark */
        memmove(text->bytes.data, rest, left);
        text->bytes.size = left;
        text->taken = 0;
    }
    return size;
}

/* ---- Reading the output ---- */

static void keep(struct capture *capture, long long after, const char *bytes, size_t size) {
    const size_t limit = (size_t)KEPT_MIB * 1024 * 1024;
    if (capture->size <= limit && capture->size + size > limit)
        events_add_warning(capture->events,
                           format("The output is left out after about %d MiB.", KEPT_MIB));
    capture->size += size;
    if (capture->size <= limit)
        events_add_output(capture->events, after, bytes, size);
}

/* With a pipe to a reader that has gone, the command would get SIGPIPE. It cannot, so we stop it:
 * run_in_foreground passes our SIGTERM on. */
static void pass_on(struct capture *capture, struct stream *stream, const char *bytes,
                    size_t size) {
    if (!stream->copy || (fwrite(bytes, size, 1, stream->copy) == 1 && fflush(stream->copy) == 0))
        return;
    if (errno != EPIPE)
        perror("stepper: cannot write the output");
    stream->copy = NULL;
    capture->copy_failed = true;
    kill(getpid(), SIGTERM);
}

static void split_output(struct capture *capture, struct stream *stream, bool is_whole) {
    const char *bytes;
    for (size_t size; (size = marks_next_output(&stream->text, is_whole, &bytes)) > 0;) {
        keep(capture, stream->text.after, bytes, size);
        pass_on(capture, stream, bytes, size);
    }
}

/* Returns the number of bytes that it read. */
static size_t read_streams(struct capture *capture, int milliseconds) {
    static char bytes[PIECE_SIZE];
    struct pollfd list[STREAMS_MAX];
    for (size_t i = 0; i < capture->stream_count; i++)
        list[i] = (struct pollfd){.fd = capture->streams[i].read_end, .events = POLLIN};
    if (poll(list, (nfds_t)capture->stream_count, milliseconds) <= 0)
        return 0;
    size_t total = 0;
    for (size_t i = 0; i < capture->stream_count; i++) {
        ssize_t size = list[i].revents ? read(list[i].fd, bytes, sizeof bytes) : 0;
        if (size <= 0)
            continue;
        buffer_add(&capture->streams[i].text.bytes, bytes, (size_t)size);
        split_output(capture, &capture->streams[i], false);
        total += (size_t)size;
    }
    return total;
}

static void *read_until_end(void *arg) {
    struct capture *capture = arg;
    while (!capture->has_ended)
        read_streams(capture, POLL_MILLISECONDS);
    /* Take what is left, but do not follow for ever a child that the command has left behind. */
    for (size_t total = 0, size = 1; size > 0 && total < (size_t)KEPT_MIB * 1024 * 1024;
         total += size)
        size = read_streams(capture, 0);
    for (size_t i = 0; i < capture->stream_count; i++)
        split_output(capture, &capture->streams[i], true);
    return NULL;
}

/* ---- Running the command ---- */

/* Into a pipe, printf would keep its lines until the program ends. To a terminal, it writes each
 * line at once. This is a pseudo-terminal, set not to change the bytes. */
static struct stream open_terminal(FILE *copy) {
    int ours = posix_openpt(O_RDWR | O_NOCTTY);
    must(ours >= 0 && fcntl(ours, F_SETFD, FD_CLOEXEC) == 0 && grantpt(ours) == 0 &&
             unlockpt(ours) == 0,
         "open a pseudo-terminal");
    const char *name = ptsname(ours);
    int theirs = name ? open(name, O_RDWR | O_NOCTTY | O_CLOEXEC) : -1;
    struct termios settings;
    must(theirs >= 0 && tcgetattr(theirs, &settings) == 0, "open a pseudo-terminal");
    settings.c_oflag &= ~(tcflag_t)OPOST;
    must(tcsetattr(theirs, TCSANOW, &settings) == 0, "tcsetattr");
    return (struct stream){
        .write_end = theirs, .read_end = ours, .path = format("%s", name), .copy = copy};
}

int capture_run(struct command command, struct buffer *events, bool passes_on) {
    struct capture capture = {.events = events};
    capture.streams[capture.stream_count++] = open_terminal(passes_on ? stdout : NULL);
    if (passes_on && !streams_go_to_one_place()) /* one terminal would keep their lines in order */
        capture.streams[capture.stream_count++] = open_terminal(stderr);
    command.output_fd = capture.streams[0].write_end;
    command.error_fd = capture.streams[capture.stream_count - 1].write_end;
    struct args env = {0};
    args_add_all(&env, command.env);
    args_add(&env, format("IOLOOP_RECORD_MARKS=%s:%s", capture.streams[0].path,
                          capture.stream_count > 1 ? capture.streams[1].path : ""));
    command.env = env.items;

    pthread_t thread = helper_thread_start(read_until_end, &capture);
    int exit_code = run_in_foreground(command);
    capture.has_ended = true;
    double ended = seconds_now();
    pthread_join(thread, NULL);
    events_add_exit(events, ended, exit_code);
    for (size_t i = 0; i < capture.stream_count; i++) {
        close(capture.streams[i].write_end);
        close(capture.streams[i].read_end);
        buffer_free(&capture.streams[i].text.bytes);
    }
    return capture.copy_failed && exit_code == 0 ? EXIT_FAILURE : exit_code;
}
