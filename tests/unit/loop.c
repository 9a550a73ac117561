/* The loop on one thread: the order of a turn, fairness, starting and stopping. */
#include "fake_time.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static int ends[2];

static void set_up(void) {
    open_loop_at_zero();
    open_pair(ends);
}

static void tear_down(void) {
    close_loop();
    close_pair(ends);
}

static void note_wait(int64_t timeout) {
    note("wait(%lld)", (long long)timeout);
}

static void note_ready(int fd, unsigned events, void *name) {
    (void)fd, (void)events;
    note_text(name);
}

static void stop_when_ready(int fd, unsigned events, void *name) {
    note_ready(fd, events, name);
    ioloop_stop(loop);
}

static void a_turn_is_callbacks_timeouts_wait_handlers(void) {
    fake_clock_watch_waits(note_wait);
    CHECK_EQUAL(ioloop_add_handler(loop, ends[0], IOLOOP_WRITE, stop_when_ready, TEXT("handler")),
                0);
    CHECK(ioloop_call_later(loop, 0, note_text, TEXT("timeout")));
    CHECK_EQUAL(ioloop_add_callback(loop, note_text, TEXT("callback")), 0);
    run();
    CHECK_TEXT(notes(), "callback timeout wait(-1) handler");
}

static void add_abba(void *arg) {
    (void)arg;
    static const char *const names[] = {"a", "b", "b", "a"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        CHECK_EQUAL(ioloop_add_callback(loop, note_text, TEXT(names[i])), 0);
}

static void callbacks_run_in_order_and_duplicates_each_run(void) {
    CHECK_EQUAL(ioloop_add_callback(loop, add_abba, NULL), 0);
    add_abba(NULL);
    run_until(1);
    CHECK_TEXT(notes(), "a b b a a b b a");
}

static void a_callback_added_by_a_timeout_runs_at_once(void) {
    fake_clock_watch_waits(note_wait);
    CHECK(ioloop_add_timeout(loop, 5, add_abba, NULL));
    run_until(100);
    CHECK_TEXT(notes(), "wait(5) wait(0) a b b a wait(95)");
}

static void again_as_callback(void *arg) {
    note("c");
    CHECK_EQUAL(ioloop_add_callback(loop, again_as_callback, arg), 0);
}

static void again_as_timeout(void *turns) {
    note("t");
    CHECK(ioloop_add_timeout(loop, -1, again_as_timeout, turns));
    if (++*(int *)turns == 4)
        ioloop_stop(loop);
}

static void no_source_can_starve_the_others(void) {
    int turns = 0;
    send_byte(ends[1]); /* never read, like a peer that streams without pause */
    CHECK_EQUAL(ioloop_add_handler(loop, ends[0], IOLOOP_READ, note_ready, TEXT("h")), 0);
    CHECK_EQUAL(ioloop_add_callback(loop, again_as_callback, NULL), 0);
    CHECK(ioloop_call_later(loop, 0, again_as_timeout, &turns));
    run();
    CHECK_TEXT(notes(), "c t h c t h c t h c t");
}

static void stop_at_endless_wait(int64_t timeout) {
    note_wait(timeout);
    if (timeout < 0)
        ioloop_stop(loop);
}

static void with_nothing_to_do_it_waits_for_ever(void) {
    fake_clock_watch_waits(stop_at_endless_wait);
    ioloop_remove_timeout(loop, ioloop_call_later(loop, 5, note_text, TEXT("removed")));
    CHECK(ioloop_add_timeout(loop, IOLOOP_NEVER, note_text, TEXT("never")));
    run();
    CHECK_TEXT(notes(), "wait(-1)");
}

/* ---- Starting and stopping ---- */

static void a_stop_before_the_start_counts_once(void) {
    CHECK_EQUAL(ioloop_add_callback(loop, note_text, TEXT("work")), 0);
    ioloop_stop(loop);
    ioloop_stop(loop);
    CHECK(ioloop_stopping(loop));
    run();
    CHECK_TEXT(notes(), "");
    CHECK(!ioloop_stopping(loop));
    run_until(1);
    CHECK_TEXT(notes(), "work");
}

static void work_that_is_left_over_waits_for_the_next_start(void) {
    CHECK_EQUAL(ioloop_add_callback(loop, stop, NULL), 0);
    CHECK_EQUAL(ioloop_add_callback(loop, add_abba, NULL), 0);
    run();
    note("stopped");
    CHECK_EQUAL(ioloop_add_callback(loop, note_text, TEXT("later")), 0);
    run_until(1);
    CHECK_TEXT(notes(), "stopped a b b a later");
}

static void misbehave(void *arg) {
    CHECK(ioloop_running(loop));
    CHECK_FAILS(ioloop_start(loop), EBUSY);
    ioloop_close(loop);
    CHECK(ioloop_running(loop) && ioloop_instance() == loop);
    note_text(arg);
}

static void mistakes_are_refused_and_change_nothing(void) {
    CHECK_FAILS(ioloop_add_callback(loop, NULL, NULL), EINVAL);
    CHECK(!ioloop_call_later(loop, 0, NULL, NULL) && errno == EINVAL);
    CHECK_FAILS(ioloop_remove_handler(loop, ends[0]), ENOENT);
    CHECK_FAILS(ioloop_update_handler(loop, ends[0], IOLOOP_READ), ENOENT);
    CHECK_EQUAL(ioloop_add_handler(loop, ends[0], IOLOOP_READ, note_ready, NULL), 0);
    CHECK_FAILS(ioloop_add_handler(loop, ends[0], IOLOOP_WRITE, note_ready, NULL), EEXIST);
    CHECK_EQUAL(ioloop_add_callback(loop, misbehave, TEXT("survived")), 0);
    CHECK(!ioloop_running(loop));
    run_until(1);
    CHECK(!ioloop_running(loop));
    CHECK_TEXT(notes(), "survived");
}

static void after_a_close_there_is_a_fresh_loop(void) {
    CHECK(ioloop_instance() == loop);
    add_abba(NULL);
    CHECK(ioloop_call_later(loop, 0, note_text, TEXT("dropped")));
    ioloop_stop(loop);
    close_loop();
    open_loop();
    run_until(7);
    CHECK_EQUAL(ioloop_time(loop), 7);
    CHECK_TEXT(notes(), "");
}

/* ---- Other processes ---- */

static void its_descriptors_do_not_survive_an_exec(void) {
    enum { LOOKED_AT = 64 };
    bool was_open[LOOKED_AT];
    close_loop();
    for (int fd = 0; fd < LOOKED_AT; fd++)
        was_open[fd] = fcntl(fd, F_GETFD) >= 0;
    open_loop();
    int count = 0;
    for (int fd = 0; fd < LOOKED_AT; fd++) {
        int flags = was_open[fd] ? -1 : fcntl(fd, F_GETFD);
        CHECK(flags != 0);
        count += flags > 0;
    }
    CHECK(count >= 2); /* the waker's */
}

static void fork_and_close(void *arg) {
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        tear_down();
        exit(EXIT_SUCCESS);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    send_byte(ends[1]);
    note_text(arg);
}

static void a_child_that_closes_its_copy_leaves_the_parents_handlers(void) {
    CHECK_EQUAL(ioloop_add_handler(loop, ends[0], IOLOOP_READ, stop_when_ready, TEXT("ready")), 0);
    CHECK_EQUAL(ioloop_add_callback(loop, fork_and_close, TEXT("forked")), 0);
    run_until(1);
    CHECK_TEXT(notes(), "forked ready");
}

int main(int argc, char **argv) {
    return RUN_TESTS(
        argc, argv, set_up, tear_down, TEST(a_turn_is_callbacks_timeouts_wait_handlers),
        TEST(callbacks_run_in_order_and_duplicates_each_run),
        TEST(a_callback_added_by_a_timeout_runs_at_once), TEST(no_source_can_starve_the_others),
        TEST(with_nothing_to_do_it_waits_for_ever), TEST(a_stop_before_the_start_counts_once),
        TEST(work_that_is_left_over_waits_for_the_next_start),
        TEST(mistakes_are_refused_and_change_nothing), TEST(after_a_close_there_is_a_fresh_loop),
        TEST(its_descriptors_do_not_survive_an_exec),
        TEST(a_child_that_closes_its_copy_leaves_the_parents_handlers));
}
