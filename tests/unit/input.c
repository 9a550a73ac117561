/* ioloop_input, on each thing that standard input can be. */
#include "handover.h"
#include "ioloop_input.h"
#include "on_the_loop.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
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

static void a_named_pipe_until_its_end(void) {
    char path[] = "/tmp/ioloop-fifo-XXXXXX";
    CHECK(close(mkstemp(path)) == 0 && unlink(path) == 0 && mkfifo(path, 0600) == 0);
    int ends[2] = {open(path, O_RDONLY | O_NONBLOCK), open(path, O_WRONLY)};
    unlink(path);
    CHECK(ioloop_call_later(loop, IOLOOP_MILLISECOND, finish_the_line, &ends[1]));
    read_all(ends[0]);
    close(ends[0]);
    CHECK_TEXT(notes(), "timeout <o> end");
}

static void closed_input_is_not_one_of_the_loops_descriptors(void) {
    close_loop();
    int saved = dup(STDIN_FILENO);
    close(STDIN_FILENO);
    open_loop();
    CHECK(!ioloop_input_new(loop, STDIN_FILENO, note_line, NULL));
    CHECK_EQUAL(errno, EBADF);
    dup2(saved, STDIN_FILENO);
    close(saved);
}

static void a_failed_reload_loses_and_repeats_nothing(void) {
    int ends[2];
    CHECK_EQUAL(pipe(ends), 0);
    put(ends[1], "tw");
    CHECK((input = ioloop_input_new(loop, ends[0], note_line, NULL)) != NULL);
    run_until(ioloop_time(loop) + 20 * IOLOOP_MILLISECOND);
    CHECK_EQUAL(ioloop_handover_set_flags(0), 0);
    CHECK_EQUAL(ioloop_handover_set_flags(FD_CLOEXEC), 0);
    finish_the_line(&ends[1]);
    run();
    read_all(ends[0]);
    close(ends[0]);
    CHECK_TEXT(notes(), "timeout <two> end end");
}

/* ---- Across a real execv. The child is this program: it prints each line, and a * at each start.
 * The line "now" reloads it inside the callback, and "soon" reloads it in the next turn. ---- */

static char child_flag[] = "--child", *child_arguments[] = {NULL, child_flag, NULL};

static void reload(void *unused) {
    (void)unused;
    CHECK_EQUAL(ioloop_handover_set_flags(0), 0);
    CHECK_EQUAL(execv(child_arguments[0], child_arguments), 0);
}

static void print_line(const char *line, void *arg) {
    if (!line)
        stop(arg);
    else if (strlen(line) < 20)
        dprintf(STDOUT_FILENO, "<%s>", line);
    if (line && strcmp(line, "now") == 0)
        reload(NULL);
    if (line && strcmp(line, "soon") == 0)
        CHECK(ioloop_add_callback(loop, reload, NULL) == 0);
}

static int be_the_child(void) {
    open_loop();
    put(STDOUT_FILENO, "*");
    CHECK((input = ioloop_input_new(loop, STDIN_FILENO, print_line, NULL)) != NULL);
    run();
    ioloop_input_free(input);
    close_loop();
    return 0;
}

static int start_child(int fd) {
    int ends[2];
    CHECK_EQUAL(pipe(ends), 0);
    if (fork() == 0) {
        CHECK(dup2(fd, STDIN_FILENO) >= 0 && dup2(ends[1], STDOUT_FILENO) >= 0);
        close_pair(ends);
        close(fd);
        reload(NULL);
    }
    close(ends[1]);
    return ends[0];
}

static void expect_printed(int output, const char *expected) {
    char seen[100] = "";
    for (size_t i = 0; expected[i] && read(output, &seen[i], 1) == 1 && seen[i] == expected[i];)
        i++;
    CHECK_TEXT(seen, expected);
}

static void expect_end(int output) {
    int status;
    CHECK(read(output, &status, 1) == 0 && wait(&status) > 0 && status == 0);
    close(output);
}

static void a_reload_keeps_the_lines_of_a_pipe_whole(void) {
    int ends[2];
    CHECK(pipe(ends) == 0 && fcntl(ends[1], F_SETFD, FD_CLOEXEC) == 0);
    put(ends[1], "now\nnow\none\nsoon\npay 11191");
    int output = start_child(ends[0]);
    expect_printed(output, "*<now>*<now>*<one><soon>*");
    put(ends[1], "5\n");
    close_pair(ends);
    expect_printed(output, "<pay 111915>");
    expect_end(output);
}

static void a_reload_keeps_the_lines_of_a_file_whole(void) {
    FILE *file = tmpfile();
    CHECK(file && fprintf(file, "%*s\nsoon\npay 111915\nnow\nlast", IOLOOP_LINE_MAX - 15, "") > 0);
    rewind(file);
    int output = start_child(fileno(file));
    expect_printed(output, "*<soon>*<pay 111915><now>*<last>");
    expect_end(output);
    fclose(file);
}

int main(int argc, char **argv) {
    child_arguments[0] = argv[0];
    if (argc == 2 && strcmp(argv[1], child_flag) == 0)
        return be_the_child();
    return RUN_TESTS(
        argc, argv, open_loop, close_loop, TEST(a_file), TEST(dev_null),
        TEST(a_pipe_with_half_a_line_does_not_hold_the_loop), TEST(a_terminal_until_ctrl_d),
        TEST(nothing_comes_after_a_free), TEST(bad_input_ends_with_its_cause),
        TEST(a_reload_keeps_the_lines_of_a_pipe_whole),
        TEST(a_reload_keeps_the_lines_of_a_file_whole), TEST(a_named_pipe_until_its_end),
        TEST(closed_input_is_not_one_of_the_loops_descriptors),
        TEST(a_failed_reload_loses_and_repeats_nothing));
}
