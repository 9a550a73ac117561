/* raise runs the handler before it returns, so the check knows exactly when it is inside one. */
#include "signals.h"
#undef ioloop_add_callback_named

#include "fake_time.h"
#include "part.h"

#include <fcntl.h>
#include <signal.h>

enum { FLOOD = 70000 }; /* more than a pipe holds */

static bool in_handler, to_raise_again;
static int calls[2];
static int64_t called_at;

int watched_add_callback(struct ioloop *event_loop, ioloop_callback *callback, void *arg,
                         const char *name) {
    expect_true(!in_handler, "no call of ioloop_add_callback from a signal handler",
                "it takes a lock, which the code that was interrupted may be holding");
    return ioloop_add_callback_named(event_loop, callback, arg, name);
}

static void send_signal(int number) {
    in_handler = true;
    raise(number);
    in_handler = false;
}

static void count_call(void *count) {
    expect_true(!in_handler, "the callback to run on the loop",
                "it ran inside the signal handler, where almost nothing is safe");
    ++*(int *)count;
    called_at = ioloop_time(loop);
    if (to_raise_again) {
        to_raise_again = false;
        send_signal(SIGUSR1);
    }
}

static void begin(void) {
    open_loop_at_zero();
    expect_number("signals_add", signals_add(loop, SIGUSR1, count_call, &calls[0]), 0,
                  "did signals_close remove its handler before it closed the pipe?");
    expect_number("signals_add", signals_add(loop, SIGUSR2, count_call, &calls[1]), 0, NULL);
}

static void end(void) {
    signals_close();
    close_loop();
}

static void signal_at_first_wait(int64_t timeout) {
    (void)timeout;
    if (fake_clock_waits() == 0)
        send_signal(SIGUSR1);
    expect_true(fake_clock_waits() < 20, "the loop to sleep when no signal has come",
                "the pipe is never emptied, or a timeout keeps waking the loop");
}

static void on_the_loop(void) {
    begin();
    fake_clock_watch_waits(signal_at_first_wait);
    to_raise_again = true;
    run_until(3600 * IOLOOP_SECOND);
    expect_number("the calls, for one signal just before the wait and one during its callback,",
                  calls[0], 2,
                  "empty the pipe and clear a signal's flag before its callback, and not after");
    expect_number("the time that the loop slept first", called_at, 0, "the signal did not wake it");
    expect_number("the calls for the signal that never came", calls[1], 0, NULL);
    end();
}

static void flood(void) {
    begin();
    for (int i = 0; i < FLOOD; i++)
        send_signal(SIGUSR1);
    send_signal(SIGUSR2);
    run_until(1);
    expect_between("the calls for the flood", calls[0], 1, FLOOD, NULL);
    expect_number("the calls for the signal after it", calls[1], 1,
                  "the pipe was full, so the news cannot be in the byte");
    end();
}

static void keeps_errno(void) {
    begin();
    for (int i = 0; i < FLOOD; i++) {
        errno = EDOM;
        send_signal(SIGUSR1);
        expect_true(errno == EDOM, "errno to be the same after a signal",
                    "a write that fails sets it");
    }
    end();
}

static void tidy(void) {
    open_loop_at_zero();
    signal(SIGUSR1, SIG_IGN);
    int before = count_open_descriptors();
    for (int round = 1; round <= 2; round++) {
        begin();
        send_signal(SIGUSR2);
        run_until(1);
        expect_number("the calls so far", calls[1], round, "after signals_close, start afresh");
        for (int fd = 3; fd < 200; fd++)
            expect_true(fcntl(fd, F_GETFD) != 0, "every descriptor to be close-on-exec",
                        "see ioloop_prepare_fd");
        signals_close();
        struct sigaction action;
        expect_true(sigaction(SIGUSR1, NULL, &action) == 0 && action.sa_handler == SIG_IGN,
                    "a signal that was ignored to be ignored again",
                    "sigaction gives the old action");
        expect_number("the descriptors left open", count_open_descriptors() - before, 0, NULL);
    }
    close_loop();
}

static void close_signals(void *arg) {
    (void)arg;
    signals_close();
    calls[0] = 0;
}

static void close_next_turn(void *arg) {
    must(ioloop_add_callback(loop, close_signals, arg) == 0, "ioloop_add_callback");
}

static void forgets(void) {
    begin();
    expect_true(signals_add(loop, SIGKILL, count_call, &calls[0]) == -1 && errno == EINVAL,
                "signals_add to fail for SIGKILL, with EINVAL", "look at what sigaction returns");
    send_signal(SIGUSR1);
    signals_close();
    begin();
    send_signal(SIGUSR2);
    run_until(1);
    expect_number("the calls for a signal from before signals_close", calls[0], 0,
                  "its flag was left set");
    send_signal(SIGUSR1);
    must(ioloop_add_callback(loop, close_next_turn, NULL) == 0, "ioloop_add_callback");
    run_until(2);
    expect_number("the calls after signals_close", calls[0], 0,
                  "a queued callback cannot be called off, so call it from the pipe's handler");
    close_loop();
}

#define CAUSE "an end of the pipe is blocking: see ioloop_prepare_fd"

const struct part parts[] = {
    {"on-the-loop", on_the_loop, 3, "a signal wakes the loop, and its callback runs there", CAUSE},
    {"flood", flood, 3, "a flood of one signal does not block or lose another", CAUSE},
    {"keeps-errno", keeps_errno, 1, "the handler leaves errno alone", CAUSE},
    {"tidy", tidy, 2, "signals_close puts everything back", CAUSE},
    {"forgets", forgets, 1, "a failure is reported, and nothing runs after signals_close", CAUSE},
    {0},
};
