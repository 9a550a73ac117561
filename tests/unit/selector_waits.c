/* The conformance suite, second half: when a wait ends. These use the real clock, since it is the
 * system call that is under test. No load on the machine can make one fail. */
#include "clock.h"
#include "selector.h"
#include "unit.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define DAY (SECOND * 60 * 60 * 24)

static struct selector *selector;
static int ends[2];

static void take_byte(int fd, unsigned events, void *arg) {
    (void)events, (void)arg;
    CHECK_EQUAL(read(fd, &(char){0}, 1), 1);
}

static void set_up(void) {
    CHECK((selector = selector_new()) != NULL);
    open_pair(ends);
    CHECK_EQUAL(selector_register(selector, ends[0], SELECTOR_READ, take_byte, NULL), 0);
}

static void tear_down(void) {
    selector_free(selector);
    close_pair(ends);
}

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
    if (strcmp(selector_backend_name(selector), "poll") == 0) {
        CHECK(time_a_wait(100 * MICROSECOND) >= MILLISECOND);
        return;
    }
    for (int tries = 0; time_a_wait(100 * MICROSECOND) >= MILLISECOND; tries++)
        CHECK(tries < 3000);
}

static void *send_later(void *arg) {
    poll(NULL, 0, 10);
    send_byte(ends[1]);
    return arg;
}

static void check_only_a_byte_ends(int64_t timeout) {
    pthread_t thread;
    CHECK_EQUAL(pthread_create(&thread, NULL, send_later, NULL), 0);
    CHECK_EQUAL(selector_select(selector, timeout), 1);
    selector_dispatch(selector);
    pthread_join(thread, NULL);
}

/* 2^32 ms is 49.7 days, so the second would wrap round to 1 ms. */
static void a_long_wait_does_not_overflow(void) {
    check_only_a_byte_ends(30 * DAY);
    check_only_a_byte_ends(((INT64_C(1) << 32) + 1) * MILLISECOND);
    check_only_a_byte_ends(INT64_MAX);
}

static void one_wait_leaves_nothing_to_end_the_next(void) {
    time_a_wait(MICROSECOND);
    check_only_a_byte_ends(SELECTOR_FOREVER);

    send_byte(ends[1]); /* this wait ends before its time */
    CHECK_EQUAL(selector_select(selector, 2 * MILLISECOND), 1);
    selector_dispatch(selector);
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
    CHECK_EQUAL(selector_register(selector, ends[0], SELECTOR_READ, take_byte, NULL), 0);
    send_byte(ends[0]);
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
    CHECK_EQUAL(poll(&(struct pollfd){.fd = ends[1], .events = POLLIN}, 1, -1), 1);
    poll(NULL, 0, 20);
    CHECK(kill(child, SIGSTOP) == 0 && waitpid(child, &status, WUNTRACED) == child);
    send_byte(ends[1]);
    CHECK(kill(child, SIGCONT) == 0 && waitpid(child, &status, 0) == child);
    CHECK_EQUAL(status, 0);
}

int main(int argc, char **argv) {
    return RUN_TESTS(
        argc, argv, set_up, tear_down, TEST(a_wait_is_never_short),
        TEST(only_poll_rounds_up_to_a_millisecond), TEST(a_long_wait_does_not_overflow),
        TEST(one_wait_leaves_nothing_to_end_the_next), TEST(a_signal_ends_a_wait_and_is_no_error),
        TEST(what_arrives_while_the_process_is_stopped_is_reported));
}
