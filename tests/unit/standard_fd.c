/* selector_prepare_fd on standard input. */
#define _GNU_SOURCE
#include "selector.h"
#include "terminal.h"

#include <sys/socket.h>
#include <unistd.h>

static bool blocks(int fd) {
    return !(fcntl(fd, F_GETFL) & O_NONBLOCK);
}

/* Makes `fd` both standard input and standard error, as a shell does with its terminal. */
static void prepare_as_stdin(int fd, bool is_stderr_too) {
    int input = dup(STDIN_FILENO), error = dup(STDERR_FILENO);
    CHECK(dup2(fd, STDIN_FILENO) >= 0 && (!is_stderr_too || dup2(fd, STDERR_FILENO) >= 0));
    CHECK_EQUAL(selector_prepare_fd(STDIN_FILENO), 0);
    CHECK_EQUAL(fcntl(STDIN_FILENO, F_GETFD), 0); /* it stays open across an exec */
    note(blocks(STDIN_FILENO) ? "blocks" : "does not block");
    CHECK(!is_stderr_too || (blocks(STDERR_FILENO) && blocks(fd)));
    CHECK(dup2(input, STDIN_FILENO) >= 0 && dup2(error, STDERR_FILENO) >= 0);
    close(input);
    close(error);
}

static void a_terminals_output_stays_blocking(void) {
    int ends[2];
    open_terminal(ends);
    prepare_as_stdin(ends[0], true);
    CHECK_TEXT(notes(), "does not block");
    close_pair(ends);
}

static void so_does_a_sockets(void) {
    int ends[2];
    CHECK_EQUAL(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    prepare_as_stdin(ends[0], true);
    CHECK_TEXT(notes(), "blocks");
    close_pair(ends);
}

static void a_pipe_becomes_non_blocking(void) {
    int ends[2];
    CHECK_EQUAL(pipe(ends), 0);
    prepare_as_stdin(ends[0], false);
    CHECK_TEXT(notes(), "does not block");
    close_pair(ends);
    CHECK_FAILS(selector_prepare_fd(-1), EBADF);
}

int main(int argc, char **argv) {
    return RUN_TESTS(argc, argv, NULL, NULL, TEST(a_terminals_output_stays_blocking),
                     TEST(so_does_a_sockets), TEST(a_pipe_becomes_non_blocking));
}
