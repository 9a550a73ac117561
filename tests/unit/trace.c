/* IOLOOP_TRACE. On the fake clock, every line of it is known in advance. */
#include "fake_time.h"
#include "labels.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MS IOLOOP_MILLISECOND

static void begin(const char *setting) {
    CHECK(setenv("IOLOOP_TRACE", setting, true) == 0 &&
          setenv("IOLOOP_BACKEND", "poll", true) == 0);
    capture_stderr();
    open_loop_at_zero();
}

static const char *end(void) {
    close_loop();
    return captured_stderr();
}

static void second(void *arg) {
    fake_clock_advance(60 * MS);
    stop(arg);
}

static void first(void *arg) {
    fake_clock_advance(2 * MS);
    CHECK_EQUAL(ioloop_add_callback(loop, second, arg), 0);
}

static void it_tells_each_wait_each_run_and_where_that_came_from(void) {
    begin("1");
    CHECK(ioloop_call_later(loop, 0, first, NULL));
    run();
    CHECK_TEXT(
        end(),
        "trace     0.000 ms  turn 1   open  a selector on poll\n"
        "trace     2.000 ms  turn 1   ran   #1 first (timeout) for 2.000 ms, from main\n"
        "trace     2.000 ms  turn 1   wait  not at all: a callback is queued\n"
        "trace     2.000 ms  turn 1   woke  after 0.000 ms: nothing is ready\n"
        "trace    62.000 ms  turn 2   ran   #2 second (callback) for 60.000 ms, from #1 first\n"
        "trace    62.000 ms  turn 2   SLOW  #2 second held the loop for 60.000 ms\n");
}

static void it_names_the_timeout_that_a_wait_is_for(void) {
    begin("1");
    CHECK(ioloop_call_later(loop, 2 * MS, first, NULL));
    run_until(MS);
    const char *trace = end();
    CHECK(strstr(trace, "wait  up to 1.000 ms: the next timeout is stop\n"));
    CHECK(strstr(trace, "woke  after 1.000 ms: the deadline\n"));
}

/* The first wait ends as one does after a signal, and the second as after a stale epoll entry. */
static int end_early(struct selector *selector, int64_t timeout) {
    (void)selector, (void)timeout;
    static int waits;
    if (++waits == 1)
        errno = EINTR;
    else
        ioloop_stop(loop);
    return 0;
}

static void it_blames_a_signal_only_if_there_was_one(void) {
    begin("1");
    fake_clock_replace_wait(end_early);
    run();
    fake_clock_replace_wait(NULL);
    const char *trace = end();
    CHECK(strstr(trace, "turn 1   woke  after 0.000 ms: a signal\n"));
    CHECK(strstr(trace, "turn 2   woke  after 0.000 ms: nothing is ready, and the cause is not"));
}

static void *add_from_afar(void *arg) {
    CHECK_EQUAL(ioloop_add_callback(loop, stop, NULL), 0);
    return arg;
}

static void send_a_thread(int64_t timeout) {
    (void)timeout;
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, add_from_afar, NULL) == 0 &&
          pthread_join(thread, NULL) == 0);
}

static void it_names_the_waker_and_other_threads(void) {
    begin("1");
    fake_clock_watch_waits(send_a_thread);
    fake_clock_advance(70 * MS);
    run();
    const char *trace = end();
    CHECK(strstr(trace, "SLOW  code outside any callback held the loop for 70.000 ms\n"));
    CHECK(strstr(trace, "wait  for ever: no callback is queued and no timeout is set\n"));
    CHECK(strstr(trace, "woke  after 0.000 ms: the waker\n"));
    CHECK(strstr(trace, "stop (callback) for 0.000 ms, from another thread\n"));
}

static void leave(int fd, unsigned events, void *arg) {
    (void)events;
    CHECK_EQUAL(ioloop_remove_handler(loop, fd), 0);
    close(fd);
    stop(arg);
}

static void it_names_descriptors_and_their_events(void) {
    begin("1");
    int ends[2];
    open_pair(ends);
    for (int fd = 100; fd < 108; fd++) {
        CHECK_EQUAL(dup2(ends[0], fd), fd);
        CHECK_EQUAL(ioloop_add_handler(loop, fd, IOLOOP_WRITE, leave, NULL), 0);
    }
    run();
    close_pair(ends);
    const char *trace = end();
    CHECK(strstr(trace, ": fd 100, fd 101, fd 102, fd 103, fd 104, fd 105 and 2 more\n"));
    CHECK(strstr(trace, "#8 leave (fd 107 WRITE) for 0.000 ms, from main\n"));
}

static void it_shows_labels(void) {
    begin("1");
    int ends[2];
    open_pair(ends);
    CHECK_EQUAL(dup2(ends[0], 100), 100);
    ioloop_label_fd(100, "set before");
    CHECK_EQUAL(ioloop_add_handler(loop, 100, IOLOOP_WRITE, leave, NULL), 0);
    CHECK_EQUAL(ioloop_set_handler(loop, 100, leave, NULL), 0);
    ioloop_label_next("two\nlines");
    CHECK(ioloop_call_later(loop, MS, stop, NULL));
    CHECK(ioloop_call_later(loop, MS, stop, NULL));
    run();
    run();
    CHECK_EQUAL(ioloop_add_handler(loop, ends[1], IOLOOP_WRITE, leave, NULL), 0);
    ioloop_label_fd(ends[1], "set after");
    run();
    close(ends[0]);
    const char *trace = end();
    CHECK(strstr(trace, ": the next timeout is stop [two\\x0alines]\n"));
    CHECK(strstr(trace, ": fd 100 [set before]\n"));
    CHECK(strstr(trace, "leave (fd 100 WRITE) [set before] for "));
    CHECK(strstr(trace, "stop (timeout) [two\\x0alines] for "));
    CHECK(strstr(trace, "stop (timeout) for "));
    CHECK(strstr(trace, " WRITE) [set after] for "));
}

/* A leak checker is what would see these go wrong. */
static void work_that_never_runs_is_never_traced(void) {
    begin("1");
    ioloop_remove_timeout(loop, ioloop_call_later(loop, 0, first, NULL));
    CHECK(ioloop_call_later(loop, 0, first, NULL));
    CHECK_EQUAL(ioloop_add_callback(loop, first, NULL), 0);
    CHECK(!strstr(end(), "first"));
}

static void it_is_off_unless_asked_for(void) {
    static const char *const settings[] = {"", "0"};
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        begin(settings[i]);
        run_until(MS);
        CHECK_TEXT(end(), "");
    }
}

int main(int argc, char **argv) {
    return RUN_TESTS(
        argc, argv, NULL, NULL, TEST(it_tells_each_wait_each_run_and_where_that_came_from),
        TEST(it_names_the_timeout_that_a_wait_is_for), TEST(it_names_the_waker_and_other_threads),
        TEST(it_names_descriptors_and_their_events), TEST(work_that_never_runs_is_never_traced),
        TEST(it_shows_labels), TEST(it_blames_a_signal_only_if_there_was_one),
        TEST(it_is_off_unless_asked_for));
}
