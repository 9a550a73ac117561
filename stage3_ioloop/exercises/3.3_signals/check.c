/* raise runs the handler before it returns, so the check knows exactly when it is inside one. */
#include "signals.h"

#include "explorer.h"
#include "fake_time.h"
#include "loop_state.h"
#include "part.h"

#include <fcntl.h>

#define READ_BLOCKS "a read waits on the empty pipe: see ioloop_prepare_fd"
#define WRITE_BLOCKS "the handler waits for room in the full pipe: see ioloop_prepare_fd"

enum { FLOOD = 70000 }; /* more than a pipe holds */

static volatile bool in_handler;
static int calls[SIGNALS_MAX], descriptors;
static void (*in_next_callback)(void);

static struct sigaction action_of(int number) {
    struct sigaction action;
    must(sigaction(number, NULL, &action) == 0, "sigaction");
    return action;
}

static void send_signal(int number) {
    expect_true(action_of(number).sa_handler != SIG_DFL, "a handler to be set for the signal",
                calls[number] ? "SA_RESETHAND, or `signal` on some systems, takes the handler away "
                                "after one signal"
                              : "signals_add sets none, or the default action is put back");
    in_handler = true;
    raise(number);
    in_handler = false;
}

static int refuse_in_handler(struct fault_call *call) {
    expect_that(!in_handler, "a signal handler not to allocate, or to add a callback or a timeout",
                call->name, "the code that was interrupted may be in the middle of the same call");
    return 0;
}

static void count_call(void *count) {
    expect_true(!in_handler, "the callback to run on the loop",
                "it ran inside the signal handler, where almost nothing is safe");
    expect_true(count, "the callback to be given its arg", "keep an arg for each signal");
    ++*(int *)count;
    void (*action)(void) = in_next_callback;
    in_next_callback = NULL;
    if (action)
        action();
}

static void add(int number) {
    expect_number("signals_add", signals_add(loop, number, count_call, &calls[number]), 0,
                  "it must make the pipe if there is none, as after signals_close or a failure");
}

static void open_checked_loop(void) {
    open_loop_at_zero();
    descriptors = count_open_descriptors();
    fault_set_hook(refuse_in_handler);
}

static void begin(void) {
    open_checked_loop();
    memset(calls, 0, sizeof calls);
    add(SIGUSR1);
    add(SIGUSR2);
}

static void run_loop(void) {
    run_until_idle("it looks for signals with a timeout, where the pipe should wake it");
}

static void end(void) {
    signals_close();
    close_loop();
}

/* ---- Signals reach the loop ---- */

static void send_first(void) {
    send_signal(SIGUSR1);
}

static void add_hang_up(void) {
    add(SIGHUP);
}

static void do_nothing(int number) {
    (void)number;
}

/* Not every system, nor Valgrind, lets a program catch number 64. */
static int highest_signal(void) {
    int number = SIGNALS_MAX - 1;
    while (signal(number, do_nothing) == SIG_ERR)
        number--;
    return number;
}

static void on_the_loop(void) {
    const int numbers[] = {SIGUSR1, SIGUSR2, SIGHUP, highest_signal()};
    int expected[COUNT_OF(numbers)] = {1};
    begin();
    add(numbers[3]);
    in_next_callback = add_hang_up;
    send_first();
    add(SIGWINCH); /* this must not lose the signal that has come */
    run_loop();
    expect_number("the calls for one signal", calls[SIGUSR1], 1,
                  calls[SIGUSR1]
                      ? "its flag is not cleared"
                      : "the signal did not wake the loop, or a later signals_add lost it");
    for (unsigned set = 0; set < 1U << COUNT_OF(numbers); set++) { /* each set of the four */
        for (size_t i = 0; i < COUNT_OF(numbers); i++) {
            if (set >> i & 1) {
                send_signal(numbers[i]);
                expected[i]++;
            }
        }
        run_loop();
        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            expect_number(format("the calls for signal %d", numbers[i]), calls[numbers[i]],
                          expected[i], "each signal from 1 to 64 needs its own flag and callback");
    }
    end();
}

static void in_a_callback(void) {
    const char *cause = "clear a signal's flag before its callback is called, and not after";
    begin();
    expect_case("a signal comes during its own callback, and then during another's");
    in_next_callback = send_first;
    send_first();
    run_loop();
    expect_number("the calls", calls[SIGUSR1], 2, cause);
    in_next_callback = send_first;
    send_signal(SIGUSR2);
    run_loop();
    expect_number("the calls", calls[SIGUSR1], 3, cause);
    end();
}

/* ---- A signal at every point of the learner's code. docs/explorer.md says how. ---- */

static int planned_signal, calls_before_signal = -1;

static void send_if_caught(void) {
    if (action_of(planned_signal).sa_handler == SIG_IGN)
        return;
    calls_before_signal = calls[planned_signal];
    send_signal(planned_signal);
}

static void expect_call_after_signal(const char *cause) {
    explore_signal(NULL);
    run_loop();
    expect_that(calls[planned_signal] > calls_before_signal, "a call after the signal", "none",
                cause);
    end();
}

static void signal_in_add(void) {
    open_checked_loop();
    explore_signal(send_if_caught);
    add(SIGUSR1);
    expect_call_after_signal("make the pipe, and clear the signal's flag, before sigaction");
}

static void signal_in_delivery(void) {
    begin();
    send_first();
    explore_signal(send_if_caught);
    run_loop();
    expect_call_after_signal("empty the pipe, then clear a signal's flag, then call its callback");
}

static void signal_in_close(void) {
    begin();
    explore_signal(send_if_caught);
    signals_close();
    explore_signal(NULL);
    begin();
    send_signal(SIGUSR2);
    run_loop();
    expect_number("the calls for that signal, after a new signals_add,", calls[SIGUSR1], 0,
                  "clear the flags after giving the actions back");
    end();
}

static void explore_with(int number, const char *about, void (*play)(void)) {
    planned_signal = number;
    explore((struct scene){about, play, 1, "the loop has not gone on", READ_BLOCKS,
                           "give the signals back their actions first, and close the pipe second"});
}

static void any_moment(void) {
    must(signal(SIGUSR1, SIG_IGN) != SIG_ERR && signal(SIGUSR2, SIG_IGN) != SIG_ERR, "signal");
    explore_with(SIGUSR1, "a signal comes during signals_add", signal_in_add);
    explore_with(SIGUSR1, "a signal comes again as it is delivered", signal_in_delivery);
    explore_with(SIGUSR2, "a signal comes as another is delivered", signal_in_delivery);
    explore_with(SIGUSR1, "a signal comes during signals_close", signal_in_close);
}

/* ---- Floods ---- */

static void flood(void) {
    begin();
    for (int i = 0; i < FLOOD; i++)
        send_first();
    send_signal(SIGUSR2);
    run_loop();
    expect_between("the calls for the flood", calls[SIGUSR1], 1, FLOOD,
                   "a count of the signals has overflowed");
    expect_number("the calls for the signal after it", calls[SIGUSR2], 1,
                  "the pipe was full, so a byte cannot say which signal came: use flags");
    end();
}

static void keeps_errno(void) {
    begin();
    for (int i = 0; i < FLOOD; i++) {
        errno = EDOM;
        send_first();
        expect_true(errno == EDOM, "errno to be the same after a signal",
                    "a write that fails sets it, as when the pipe is full");
    }
    end();
}

/* ---- Closing and failing ---- */

static void earlier_handler(int number, siginfo_t *info, void *context) {
    (void)number, (void)info, (void)context;
}

static void set_earlier_actions(void) {
    struct sigaction action = {.sa_sigaction = earlier_handler, .sa_flags = SA_SIGINFO};
    sigemptyset(&action.sa_mask);
    sigaddset(&action.sa_mask, SIGALRM);
    must(sigaction(SIGUSR2, &action, NULL) == 0 && signal(SIGUSR1, SIG_IGN) != SIG_ERR &&
             signal(SIGPIPE, SIG_IGN) != SIG_ERR,
         "sigaction");
}

/* Calls signals_close, which must leave nothing behind. */
static void expect_clean_close(void) {
    signals_close();
    const char *cause = "sigaction gives the old action: keep all of it, for each signal";
    struct sigaction action = action_of(SIGUSR2);
    expect_true(action_of(SIGUSR1).sa_handler == SIG_IGN, "an ignored signal to be ignored again",
                cause);
    expect_true(action.sa_sigaction == earlier_handler && action.sa_flags & SA_SIGINFO &&
                    sigismember(&action.sa_mask, SIGALRM),
                "an earlier handler to be back, with its flags and its mask", cause);
    expect_true(action_of(SIGPIPE).sa_handler == SIG_IGN, "other signals to be left alone",
                "put back only the actions of signals that were added");
    expect_no_new_descriptors(descriptors);
    expect_number("the open descriptors", count_open_descriptors(), descriptors,
                  "signals_close closes a descriptor although it has no pipe");
    expect_no_stale_handler();
}

static void expect_action_back(int number) {
    expect_case("signal %d is ignored, then added, and then signals_close is called", number);
    must(signal(number, SIG_IGN) != SIG_ERR, "signal");
    add(number);
    expect_clean_close();
    expect_true(action_of(number).sa_handler == SIG_IGN, "the signal to be ignored again",
                "signals_close must go through every number from 1 to 64");
}

static void tidy(void) {
    set_earlier_actions();
    open_checked_loop();
    expect_case("signals_close comes before any signals_add");
    expect_clean_close();
    for (int round = 1; round <= 2; round++) {
        expect_case("round %d of adding and closing", round);
        begin();
        send_signal(SIGUSR2);
        run_loop();
        expect_number("the calls", calls[SIGUSR2], 1, "after signals_close, start afresh");
        for (int fd = 3; fd < 100; fd++)
            expect_true(fcntl(fd, F_GETFD) != 0, "every descriptor to be close-on-exec",
                        "call ioloop_prepare_fd on both ends");
        expect_clean_close();
    }
    expect_action_back(SIGHUP); /* the lowest number */
    expect_action_back(highest_signal());

    expect_case("the program changes a signal's action after signals_close, and adds only another");
    must(signal(SIGUSR2, SIG_IGN) != SIG_ERR, "signal");
    add(SIGUSR1);
    signals_close();
    expect_true(action_of(SIGUSR2).sa_handler == SIG_IGN, "the changed action to be left alone",
                "signals_close must forget which signals were added");
    set_earlier_actions();

    expect_case("signals_close comes twice, and the pipe's numbers have been used again");
    int ends[2];
    open_pair(ends);
    descriptors += 2;
    expect_clean_close();
    close_pair(ends);
    close_loop();
}

static void close_signals(void *arg) {
    (void)arg;
    signals_close();
    calls[SIGUSR1] = 0;
}

static void close_next_turn(void *arg) {
    must(ioloop_add_callback(loop, close_signals, arg) == 0, "ioloop_add_callback");
}

static void start_afresh(void) {
    signals_close();
    add(SIGUSR1);
    send_first();
}

static void forgets(void) {
    begin();
    send_first();
    signals_close();
    begin();
    send_signal(SIGUSR2);
    run_loop();
    expect_number("the calls for a signal from before signals_close", calls[SIGUSR1], 0,
                  "its flag was left set");

    send_first();
    must(ioloop_add_callback(loop, close_next_turn, NULL) == 0, "ioloop_add_callback");
    run_loop();
    expect_number("the calls after signals_close", calls[SIGUSR1], 0,
                  "a queued callback cannot be called off, so call it from the pipe's handler");

    begin();
    in_next_callback = signals_close;
    send_first();
    send_signal(SIGUSR2);
    run_loop();
    expect_number("the calls for two signals, when the first callback calls signals_close,",
                  calls[SIGUSR1] + calls[SIGUSR2], 1,
                  "it goes on through a copy of the flags that was made before the close");

    expect_case("a callback calls signals_close and signals_add, and then its signal comes again");
    begin();
    in_next_callback = start_afresh;
    send_first();
    run_loop();
    expect_number("the calls", calls[SIGUSR1], 2, "a flag or a byte is lost after the callback");
    end();
}

static void add_with_no_pipe(void) {
    fault_inject("pipe", 1, EMFILE);
    int result = signals_add(loop, SIGUSR1, count_call, &calls[SIGUSR1]);
    if (fault_clear())
        expect_errno("signals_add", result == -1, EMFILE, "look at what pipe returns");
    else
        signals_close();
}

static void failures(void) {
    set_earlier_actions();
    open_checked_loop();
    expect_case("pipe fails");
    add_with_no_pipe();
    expect_clean_close();

    expect_case("pipe fails, and signals_add is tried again");
    add_with_no_pipe();
    add(SIGUSR1);
    send_first();
    run_loop();
    expect_number("the calls", calls[SIGUSR1], 1,
                  "after the failure, it thinks that it has a pipe");
    expect_clean_close();

    expect_case("SIGKILL is added, which no program may catch");
    expect_errno("signals_add", signals_add(loop, SIGKILL, count_call, NULL) == -1, EINVAL,
                 "look at what sigaction returns");
    expect_clean_close();
    begin();
    expect_errno("signals_add", signals_add(loop, SIGKILL, count_call, NULL) == -1, EINVAL,
                 "look at what sigaction returns");
    send_first();
    run_loop();
    expect_number("the calls for a signal that was added before the failure", calls[SIGUSR1], 1,
                  "the failure closed the pipe that the other signals use");
    end();
}

const struct part parts[] = {
    {"on-the-loop", on_the_loop, 1, "a signal wakes the loop, and its callback runs there",
     READ_BLOCKS},
    {"in-a-callback", in_a_callback, 1, "even one that comes during a callback", READ_BLOCKS},
    {"any-moment", any_moment, 1, "or between any two lines of your code", EXPLORED_PART},
    {"flood", flood, 2, "a flood of one signal does not block or lose another", WRITE_BLOCKS},
    {"keeps-errno", keeps_errno, 1, "the handler leaves errno alone", WRITE_BLOCKS},
    {"tidy", tidy, 2, "signals_close puts everything back", READ_BLOCKS},
    {"forgets", forgets, 1, "no callback runs after signals_close", READ_BLOCKS},
    {"failures", failures, 1, "a failure is reported, and does no harm", READ_BLOCKS},
    {0},
};
