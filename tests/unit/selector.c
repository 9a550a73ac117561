/* What the back ends must do beyond the selector's contract, which lab 2's parts test: closed
 * descriptors, real hang-ups, crowds, real waits and standard input. Each must give the same
 * answers. */
#include "selector.h"
#include "clock.h"
#include "kit.h"
#include "unit.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { READ = SELECTOR_READ, WRITE = SELECTOR_WRITE };

static struct selector *selector;
static int a[2], b[2];

static void set_up(void) {
    CHECK((selector = selector_new()) != NULL);
    open_pair(a);
    open_pair(b);
}

static void tear_down(void) {
    selector_free(selector);
    close_pair(a);
    close_pair(b);
}

static void turn(int64_t timeout) {
    CHECK(selector_select(selector, timeout) >= 0);
    selector_dispatch(selector);
    note("|");
}

/* ERROR is only a hint, so it is not noted. */
static void tell(int fd, unsigned events, void *name) {
    (void)fd;
    note("%s:%s%s", (const char *)name, events & READ ? "r" : "", events & WRITE ? "w" : "");
}

static void watch(int fd, unsigned events, selector_handler *handler, const char *name) {
    CHECK_EQUAL(selector_register(selector, fd, events, handler, TEXT(name)), 0);
}

static bool is_on(const char *backend) {
    return strcmp(selector_backend_name(selector), backend) == 0;
}

static void the_back_end_is_the_one_asked_for(void) {
    const char *asked = getenv("IOLOOP_BACKEND");
    CHECK(asked && *asked ? is_on(asked) : is_on("epoll") || is_on("kqueue"));
}

/* ---- A descriptor that is closed while it is registered ---- */

/* As libpq does when it tries another address. */
static void reopen_a_as_b(void) {
    CHECK_EQUAL(dup2(b[0], a[0]), a[0]);
}

static void a_reopened_descriptor_is_watched_after_a_modify(void) {
    static const unsigned before[] = {READ, WRITE, READ | WRITE};
    for (size_t i = 0; i < COUNT_OF(before); i++) {
        close_pair(a);
        open_pair(a);
        watch(a[0], before[i], tell, "a");
        reopen_a_as_b();
        send_byte(b[1]);
        CHECK_EQUAL(selector_modify(selector, a[0], READ), 0);
        turn(0);
        CHECK_EQUAL(selector_unregister(selector, a[0]), 0);
    }
    CHECK_TEXT(notes(), "a:r | a:r | a:r |");
}

static void a_duplicate_of_the_old_one_sends_no_events(void) {
    int duplicate = dup(a[0]);
    watch(a[0], READ, tell, "a");
    send_byte(a[1]);
    reopen_a_as_b();
    CHECK_EQUAL(selector_modify(selector, a[0], READ), 0);
    turn(0);
    send_byte(b[1]);
    turn(0);
    CHECK_TEXT(notes(), "| a:r |");
    close(duplicate);
}

/* If it did, a loop would spin. */
static void nor_does_it_end_every_wait(void) {
    int duplicate = dup(a[0]);
    watch(a[0], WRITE, tell, "a");
    close(a[0]);
    CHECK_EQUAL(selector_unregister(selector, a[0]), 0);
    turn(0);
    int64_t began = ioloop_clock();
    turn(5 * MILLISECOND);
    CHECK(ioloop_clock() - began >= 5 * MILLISECOND);
    CHECK_TEXT(notes(), "| |");
    a[0] = duplicate;
}

static void the_old_one_may_come_back_under_its_number(void) {
    int duplicate = dup(a[0]);
    watch(a[0], WRITE, tell, "old");
    close(a[0]);
    CHECK_EQUAL(selector_unregister(selector, a[0]), 0);
    CHECK_EQUAL(dup2(duplicate, a[0]), a[0]);
    watch(a[0], WRITE, tell, "new");
    turn(0);
    CHECK_TEXT(notes(), "new:w |");
    close(duplicate);
}

/* ---- Hang-ups and errors ---- */

static void read_one(int fd, unsigned events, void *name) {
    tell(fd, events, name);
    note("%d", (int)read(fd, &(char){0}, 1));
}

/* At a pipe's end, Linux reports a hang-up and no readability. */
static void data_comes_before_the_end(void) {
    int ends[2];
    CHECK(pipe(ends) == 0);
    watch(ends[0], READ, read_one, "pipe");
    send_byte(ends[1]);
    close(ends[1]);
    turn(SECOND);
    turn(SECOND);
    CHECK_TEXT(notes(), "pipe:r 1 | pipe:r 0 |");
    selector_unregister(selector, ends[0]);
    close(ends[0]);
}

static void a_writer_hears_that_the_reader_has_gone(void) {
    int ends[2];
    static const char block[4096];
    CHECK(pipe(ends) == 0 && selector_prepare_fd(ends[1]) == 0);
    while (write(ends[1], block, sizeof block) > 0)
        continue;
    watch(ends[1], WRITE, tell, "pipe");
    turn(0);
    close(ends[0]);
    turn(SECOND);
    CHECK_TEXT(notes(), "| pipe:w |");

    CHECK_EQUAL(selector_modify(selector, ends[1], 0), 0); /* and then it must not end each wait */
    CHECK_EQUAL(selector_select(selector, 0), 0);
    selector_unregister(selector, ends[1]);
    close(ends[1]);
}

static void a_reset_connection_is_ready(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct sockaddr *any = (struct sockaddr *)&address;
    int listener = socket(AF_INET, SOCK_STREAM, 0), fd = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(listener >= 0 && fd >= 0 && selector_prepare_fd(fd) == 0);
    CHECK(bind(listener, any, sizeof address) == 0 && listen(listener, 1) == 0 &&
          getsockname(listener, any, &(socklen_t){sizeof address}) == 0);
    CHECK(connect(fd, any, sizeof address) == 0 || errno == EINPROGRESS);
    close(listener); /* with the connection in its queue, which resets it */
    watch(fd, WRITE, tell, "socket");
    turn(10 * SECOND);
    CHECK_EQUAL(selector_modify(selector, fd, READ), 0);
    turn(10 * SECOND);
    CHECK_TEXT(notes(), "socket:w | socket:r |");
    selector_unregister(selector, fd);
    close(fd);
}

/* ---- Many descriptors ---- */

static void count_call(int fd, unsigned events, void *calls) {
    (void)fd, (void)events;
    ++*(int *)calls;
}

/* There are more than fit in an fd_set, or in one batch from epoll or kqueue. All stay ready. */
static void none_of_a_crowd_is_starved(void) {
    enum { CROWD = FD_SETSIZE + 200 };
    static int fds[CROWD], calls[CROWD];
    if (raise_descriptor_limit() < 2L * CROWD) {
        skip_test("a crowd needs a higher ulimit -n");
        return;
    }
    for (int i = 0; i < CROWD; i++) {
        CHECK((fds[i] = dup(a[0])) >= 0);
        if (is_on("select") && fds[i] >= FD_SETSIZE)
            CHECK_FAILS(selector_register(selector, fds[i], WRITE, count_call, &calls[i]), EMFILE);
        else
            CHECK_EQUAL(selector_register(selector, fds[i], WRITE, count_call, &calls[i]), 0);
    }
    for (int i = 0; i < 4; i++) /* a batch may be as small as 512 */
        turn(0);
    for (int i = 0; i < CROWD; i++) {
        bool was_registered = selector_unregister(selector, fds[i]) == 0;
        CHECK_EQUAL(calls[i] > 0, was_registered);
        close(fds[i]);
    }
    CHECK_EQUAL(selector_select(selector, 0), 0);
}

/* ---- When a wait ends. These use the real clock, but no load can make one fail. ---- */

static int64_t time_a_wait(int64_t timeout) {
    int64_t start = ioloop_clock();
    CHECK_EQUAL(selector_select(selector, timeout), 0);
    return ioloop_clock() - start;
}

/* A wait that ended early would make its caller spin. */
static void a_wait_is_never_short(void) {
    static const int64_t timeouts[] = {1, 400 * MICROSECOND, 1500 * MICROSECOND, 999999};
    for (size_t i = 0; i < 10 * COUNT_OF(timeouts); i++)
        CHECK(time_a_wait(timeouts[i % COUNT_OF(timeouts)]) >= timeouts[i % COUNT_OF(timeouts)]);
}

/* One wait in any number is enough to show that the timeout was not rounded up. */
static void only_poll_rounds_up_to_a_millisecond(void) {
    if (is_on("poll")) {
        CHECK(time_a_wait(100 * MICROSECOND) >= MILLISECOND);
        return;
    }
    for (int tries = 0; time_a_wait(100 * MICROSECOND) >= MILLISECOND; tries++)
        CHECK(tries < 3000);
}

static void *send_later(void *arg) {
    poll(NULL, 0, 10);
    send_byte(a[1]);
    return arg;
}

static void check_only_a_byte_ends(int64_t timeout) {
    pthread_t thread;
    CHECK_EQUAL(pthread_create(&thread, NULL, send_later, NULL), 0);
    CHECK_EQUAL(selector_select(selector, timeout), 1);
    CHECK_EQUAL(read(a[0], &(char){0}, 1), 1);
    pthread_join(thread, NULL);
}

/* 2^32 ms is 49.7 days, so the second would wrap round to 1 ms. */
static void a_long_wait_does_not_overflow(void) {
    watch(a[0], READ, tell, "a");
    check_only_a_byte_ends(SECOND * 3600 * 24 * 30);
    check_only_a_byte_ends(((INT64_C(1) << 32) + 1) * MILLISECOND);
    check_only_a_byte_ends(INT64_MAX);
}

static void one_wait_leaves_nothing_to_end_the_next(void) {
    watch(a[0], READ, tell, "a");
    time_a_wait(MICROSECOND);
    check_only_a_byte_ends(SELECTOR_FOREVER);

    send_byte(a[1]); /* this wait ends before its time */
    CHECK_EQUAL(selector_select(selector, 2 * MILLISECOND), 1);
    CHECK_EQUAL(read(a[0], &(char){0}, 1), 1);
    check_only_a_byte_ends(SELECTOR_FOREVER);
}

static atomic_bool has_woken;

static void ignore(int number) {
    (void)number;
}

static void *keep_signalling(void *target) {
    for (; !has_woken; poll(NULL, 0, 1))
        pthread_kill(*(pthread_t *)target, SIGUSR1);
    return NULL;
}

static void a_signal_ends_a_wait_and_is_no_error(void) {
    CHECK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = ignore}, NULL) == 0);
    pthread_t self = pthread_self(), thread;
    CHECK_EQUAL(pthread_create(&thread, NULL, keep_signalling, &self), 0);
    CHECK_EQUAL(selector_select(selector, SELECTOR_FOREVER), 0);
    has_woken = true;
    pthread_join(thread, NULL);
}

static void wait_in_child(void) {
    selector_free(selector);
    CHECK((selector = selector_new()) != NULL);
    watch(a[0], READ, tell, "a");
    send_byte(a[0]);
    CHECK_EQUAL(selector_select(selector, SELECTOR_FOREVER), 1);
    tear_down();
    exit(EXIT_SUCCESS);
}

/* On Linux, stopping and continuing a process ends its epoll_wait with EINTR. */
static void what_arrives_while_the_process_is_stopped_is_reported(void) {
    int status;
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0)
        wait_in_child();
    CHECK_EQUAL(poll(&(struct pollfd){.fd = a[1], .events = POLLIN}, 1, -1), 1);
    poll(NULL, 0, 20);
    CHECK(kill(child, SIGSTOP) == 0 && waitpid(child, &status, WUNTRACED) == child);
    send_byte(a[1]);
    CHECK(kill(child, SIGCONT) == 0 && waitpid(child, &status, 0) == child);
    CHECK_EQUAL(status, 0);
}

/* ---- selector_prepare_fd on standard input ---- */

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
    return RUN_TESTS(
        argc, argv, set_up, tear_down, TEST(the_back_end_is_the_one_asked_for),
        TEST(a_reopened_descriptor_is_watched_after_a_modify),
        TEST(a_duplicate_of_the_old_one_sends_no_events), TEST(nor_does_it_end_every_wait),
        TEST(the_old_one_may_come_back_under_its_number), TEST(data_comes_before_the_end),
        TEST(a_writer_hears_that_the_reader_has_gone), TEST(a_reset_connection_is_ready),
        TEST(none_of_a_crowd_is_starved), TEST(a_wait_is_never_short),
        TEST(only_poll_rounds_up_to_a_millisecond), TEST(a_long_wait_does_not_overflow),
        TEST(one_wait_leaves_nothing_to_end_the_next), TEST(a_signal_ends_a_wait_and_is_no_error),
        TEST(what_arrives_while_the_process_is_stopped_is_reported),
        TEST(a_terminals_output_stays_blocking), TEST(so_does_a_sockets),
        TEST(a_pipe_becomes_non_blocking));
}
