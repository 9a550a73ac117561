/* ioloop_input, on each thing that standard input can be. */
#define _GNU_SOURCE
#include "ioloop_input.h"
#include "on_the_loop.h"
#include "terminal.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static struct ioloop_input *input;
static int last_error;

static void note_line(const char *line, void *arg) {
    if (!line) {
        last_error = errno;
        note("end");
    } else if (strlen(line) > 20) {
        note("%zu", strlen(line));
    } else {
        note("<%s>", line);
    }
    if (line && strcmp(line, "quit") != 0)
        return;
    ioloop_input_free(input);
    stop(arg);
}

static void read_all(int fd) {
    int flags = fcntl(fd, F_GETFL);
    last_error = -1;
    CHECK((input = ioloop_input_new(loop, fd, note_line, NULL)) != NULL);
    run();
    CHECK_EQUAL(fcntl(fd, F_GETFL), flags);
    CHECK_EQUAL(fcntl(fd, F_GETFD), 0);
}

static void put(int fd, const char *text) {
    CHECK_EQUAL(write(fd, text, strlen(text)), strlen(text));
}

static void read_file_of(const char *bytes, size_t size) {
    FILE *file = tmpfile();
    CHECK(file && pwrite(fileno(file), bytes, size, 0) == (ssize_t)size);
    read_all(fileno(file));
    fclose(file);
}

static void a_file(void) {
    static const char text[] = "one\r\n\ntwo";
    read_file_of(text, strlen(text));
    CHECK_TEXT(notes(), "<one> <> <two> end");
    CHECK_EQUAL(last_error, 0);
}

static void dev_null(void) {
    int fd = open("/dev/null", O_RDONLY);
    read_all(fd);
    close(fd);
    CHECK_TEXT(notes(), "end");
}

static void finish_the_line(void *fd) {
    note("timeout");
    put(*(int *)fd, "o\n");
    close(*(int *)fd);
}

static void a_pipe_with_half_a_line_does_not_hold_the_loop(void) {
    int ends[2];
    CHECK_EQUAL(pipe(ends), 0);
    put(ends[1], "tw");
    CHECK(ioloop_call_later(loop, IOLOOP_MILLISECOND, finish_the_line, &ends[1]));
    read_all(ends[0]);
    close(ends[0]);
    CHECK_TEXT(notes(), "timeout <two> end");
}

static void a_terminal_until_ctrl_d(void) {
    int ends[2];
    open_terminal(ends);
    put(ends[1], "one\ntwo\n\004");
    read_all(ends[0]);
    close_pair(ends);
    CHECK_TEXT(notes(), "<one> <two> end");
}

static void nothing_comes_after_a_free(void) {
    static const char text[] = "quit\nmore\n";
    read_file_of(text, strlen(text));
    run_until(ioloop_time(loop) + IOLOOP_MILLISECOND);
    CHECK_TEXT(notes(), "<quit>");
}

static void bad_input_ends_with_its_cause(void) {
    static char text[2 * IOLOOP_LINE_MAX];
    memset(text, 'x', sizeof text);
    text[IOLOOP_LINE_MAX - 1] = '\n';
    read_file_of(text, sizeof text);
    CHECK_EQUAL(last_error, EMSGSIZE);
    read_file_of("a\0b\n", 4);
    CHECK_EQUAL(last_error, EILSEQ);
    int folder = open("/", O_RDONLY);
    read_all(folder);
    close(folder);
    CHECK_EQUAL(last_error, EISDIR);
    CHECK_TEXT(notes(), "65535 end end end");
    CHECK(!ioloop_input_new(loop, folder, note_line, NULL) && errno == EBADF);
    CHECK(!ioloop_input_new(loop, 0, NULL, NULL) && errno == EINVAL);
}

int main(int argc, char **argv) {
    return RUN_TESTS(argc, argv, open_loop, close_loop, TEST(a_file), TEST(dev_null),
                     TEST(a_pipe_with_half_a_line_does_not_hold_the_loop),
                     TEST(a_terminal_until_ctrl_d), TEST(nothing_comes_after_a_free),
                     TEST(bad_input_ends_with_its_cause));
}
