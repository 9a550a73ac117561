/* What the reference's loop promises beyond lab 3. That lab's parts test the rest: see lab.cmake.
 */
#include "fake_time.h"
#include "fault.h"

#include <signal.h>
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

static void stop_when_ready(int fd, unsigned events, void *name) {
    (void)fd, (void)events;
    note_text(name);
    ioloop_stop(loop);
}

static void stop_at_wait(int64_t timeout) {
    note("wait(%lld)", (long long)timeout);
    ioloop_stop(loop);
}

static void a_timeout_that_never_comes_sets_no_limit_on_the_wait(void) {
    fake_clock_watch_waits(stop_at_wait);
    ioloop_remove_timeout(loop, ioloop_call_later(loop, 5, note_text, TEXT("removed")));
    CHECK(ioloop_add_timeout(loop, IOLOOP_NEVER, note_text, TEXT("never")));
    run();
    CHECK_TEXT(notes(), "wait(-1)");
}

static void set_two_in_the_past(void *arg) {
    CHECK(ioloop_add_timeout(loop, 2, note_text, TEXT("first")));
    CHECK(ioloop_add_timeout(loop, 1, note_text, arg));
}

static void a_past_deadline_that_a_timeout_sets_counts_as_now(void) {
    CHECK(ioloop_add_timeout(loop, 5, set_two_in_the_past, TEXT("second")));
    run_until(10);
    CHECK_TEXT(notes(), "first second");
}

static void bad_arguments_are_refused(void) {
    CHECK_FAILS(ioloop_add_callback(loop, NULL, NULL), EINVAL);
    CHECK(!ioloop_call_later(loop, 0, NULL, NULL) && errno == EINVAL);
    CHECK_FAILS(ioloop_move_timeout(loop, UINT64_MAX, 0), ENOENT);
}

/* ---- Other processes ---- */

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

static const void *moving; /* the block that realloc was called for */

static int refuse_to_free_moving(struct fault_call *call) {
    CHECK(call->bytes != moving);
    return 0;
}

/* The child sees what it would if another thread were here. It is killed, because a leak checker
 * would count what that thread was using. */
static int fork_in_realloc(struct fault_call *call) {
    fault_set_hook(NULL);
    moving = call->bytes;
    int closed[2];
    CHECK(moving && pipe(closed) == 0);
    pid_t child = fork();
    if (child == 0) {
        alarm(30);
        fault_set_hook(refuse_to_free_moving);
        close_loop();
        send_byte(closed[1]);
        pause();
    }
    close(closed[1]);
    CHECK(child > 0 && read(closed[0], &(char){0}, 1) == 1);
    close(closed[0]);
    CHECK(kill(child, SIGKILL) == 0 && waitpid(child, NULL, 0) == child);
    return 0;
}

static void a_child_closes_while_a_thread_was_adding(void) {
    close_loop();
    CHECK_EQUAL(setenv("IOLOOP_TRACE", "1", true), 0);
    capture_stderr();
    open_loop();
    CHECK_EQUAL(ioloop_add_callback(loop, stop, NULL), 0);
    fault_set_hook(fork_in_realloc);
    CHECK_EQUAL(ioloop_add_callback(loop, stop, NULL), 0);
    CHECK(moving);
    run();
    captured_stderr();
}

int main(int argc, char **argv) {
    return RUN_TESTS(
        argc, argv, set_up, tear_down, TEST(a_timeout_that_never_comes_sets_no_limit_on_the_wait),
        TEST(a_past_deadline_that_a_timeout_sets_counts_as_now), TEST(bad_arguments_are_refused),
        TEST(a_child_that_closes_its_copy_leaves_the_parents_handlers),
        TEST(a_child_closes_while_a_thread_was_adding));
}
