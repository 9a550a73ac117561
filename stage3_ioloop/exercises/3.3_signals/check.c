/* raise runs the handler before it returns, so the check knows exactly when it is inside one. */
#include "signals.h"

#include "fake_time.h"
#include "loop_state.h"
#include "part.h"

#include <fcntl.h>
#include <signal.h>

enum { FLOOD = 70000 }; /* more than a pipe holds */

static volatile bool in_handler;
static int calls[SIGNALS_MAX], descriptors;
static void (*in_next_callback)(void);

/* This signal is sent when the learner's code has passed so many places of watched.h. */
static int planned_signal, places_to_go, calls_before_signal;

static struct sigaction action_of(int number) {
    struct sigaction action;
    must((sigaction)(number, NULL, &action) == 0, "sigaction");
    return action;
}

static void send_signal(int number) {
    expect_true(action_of(number).sa_handler != SIG_DFL, "a handler to be set for the signal",
                calls[number] ? "SA_RESETHAND, or `signal` on some systems, takes the handler away "
                                "after one signal"
                              : "signals_add sets none, or the default action is put back");
    long unsafe_calls = unkind_calls();
    in_handler = true;
    raise(number);
    in_handler = false;
    expect_true(unkind_calls() == unsafe_calls,
                "a signal handler not to allocate, or to add a callback or a timeout",
                "the code that was interrupted may be in the middle of the same call");
}

static void watch(enum watched_place place) {
    expect_true(place != WATCHED_BAD_WRITE, "no write to a closed pipe",
                "give the signals back their actions first, and close the pipe second");
    expect_true(!in_handler || place != WATCHED_BEFORE_LOCK, "a signal handler to take no lock",
                "the code that was interrupted may be holding it");
    if (!in_handler && places_to_go > 0 && --places_to_go == 0) {
        expect_case("a signal comes %s", watched_place_name(place));
        calls_before_signal = calls[planned_signal];
        send_signal(planned_signal);
    }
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

static void open_watched_loop(void) {
    open_loop_at_zero();
    descriptors = count_open_descriptors();
    watched_set_watcher(watch);
}

static void begin(void) {
    open_watched_loop();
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

static void send_second(void) {
    send_signal(SIGUSR2);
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

static bool was_caught_early;

static void send_if_caught(enum watched_place place) {
    if (!was_caught_early && action_of(SIGUSR1).sa_handler != SIG_DFL) {
        was_caught_early = true;
        expect_case("a signal comes %s", watched_place_name(place));
        send_first();
    }
}

/* The signal comes at the first moment when the answer is catching it. */
static void expect_ready_before_handler(void) {
    open_watched_loop();
    signal(SIGUSR1, SIG_DFL);
    watched_set_watcher(send_if_caught);
    add(SIGUSR1);
    run_loop();
    expect_true(!was_caught_early || calls[SIGUSR1] == 1,
                "a call for a signal that is caught during signals_add",
                "make the pipe, and clear the signal's flag, before the call of sigaction");
    signals_close();
}

static void any_moment(void) {
    expect_ready_before_handler();
    const char *cause = "empty the pipe first, then clear a signal's flag, then call its callback";
    begin();
    expect_case("a signal comes during its own callback, and then during another's");
    in_next_callback = send_first;
    send_first();
    run_loop();
    expect_number("the calls", calls[SIGUSR1], 2, cause);
    in_next_callback = send_first;
    send_second();
    run_loop();
    expect_number("the calls", calls[SIGUSR1], 3, cause);
    for (int nth = 1; places_to_go == 0; nth++) {
        for (int is_same = 0; is_same <= 1; is_same++) {
            send_first();
            planned_signal = is_same ? SIGUSR1 : SIGUSR2;
            places_to_go = nth;
            run_loop();
            if (places_to_go > 0)
                break;
            expect_true(calls[planned_signal] > calls_before_signal, "a call after it", cause);
        }
    }
    places_to_go = 0;
    end();
}

static void flood(void) {
    begin();
    for (int i = 0; i < FLOOD; i++)
        send_first();
    send_second();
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
    must((sigaction)(SIGUSR2, &action, NULL) == 0 && signal(SIGUSR1, SIG_IGN) != SIG_ERR &&
             signal(SIGPIPE, SIG_IGN) != SIG_ERR,
         "sigaction");
}

static void expect_nothing_left(void) {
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
    signals_close();
    expect_true(action_of(number).sa_handler == SIG_IGN, "the signal to be ignored again",
                "signals_close must go through every number from 1 to 64");
    expect_nothing_left();
}

static void tidy(void) {
    set_earlier_actions();
    open_watched_loop();
    expect_case("signals_close comes before any signals_add");
    signals_close();
    expect_nothing_left();
    for (int nth = 1; places_to_go == 0; nth++) {
        expect_case("round %d of adding and closing", nth);
        begin();
        send_second();
        run_loop();
        expect_number("the calls", calls[SIGUSR2], 1, "after signals_close, start afresh");
        expect_number("the calls for a signal that came during the last signals_close",
                      calls[SIGUSR1], 0, "clear the flags after giving the actions back");
        for (int fd = 3; fd < 100; fd++)
            expect_true(fcntl(fd, F_GETFD) != 0, "every descriptor to be close-on-exec",
                        "call ioloop_prepare_fd on both ends");
        planned_signal = SIGUSR1;
        places_to_go = nth;
        signals_close();
        expect_nothing_left();
    }
    places_to_go = 0;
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
    signals_close();
    expect_nothing_left();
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
    send_second();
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
    send_second();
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

static void expect_refused(int result, int error, const char *cause) {
    int seen = errno;
    expect_number("signals_add", result, -1, cause);
    expect_text("its errno", format("%s", strerror(seen)), strerror(error),
                "a later call has changed errno");
}

static void add_with_no_pipe(void) {
    unkind_refuse(UNKIND_PIPE, 1);
    int result = signals_add(loop, SIGUSR1, count_call, &calls[SIGUSR1]);
    if (unkind_has_refused())
        expect_refused(result, EMFILE, "look at what pipe returns");
    else
        signals_close();
}

static void failures(void) {
    set_earlier_actions();
    open_watched_loop();
    expect_case("pipe fails");
    add_with_no_pipe();
    signals_close();
    expect_nothing_left();

    expect_case("pipe fails, and signals_add is tried again");
    add_with_no_pipe();
    add(SIGUSR1);
    send_first();
    run_loop();
    expect_number("the calls", calls[SIGUSR1], 1,
                  "after the failure, it thinks that it has a pipe");
    signals_close();
    expect_nothing_left();

    expect_case("SIGKILL is added, which no program may catch");
    expect_refused(signals_add(loop, SIGKILL, count_call, NULL), EINVAL,
                   "look at what sigaction returns");
    signals_close();
    expect_nothing_left();
    begin();
    expect_refused(signals_add(loop, SIGKILL, count_call, NULL), EINVAL,
                   "look at what sigaction returns");
    send_first();
    run_loop();
    expect_number("the calls for a signal that was added before the failure", calls[SIGUSR1], 1,
                  "the failure closed the pipe that the other signals use");
    end();
}

#define READ_BLOCKS "a read waits on the empty pipe: see ioloop_prepare_fd"
#define WRITE_BLOCKS "the handler waits for room in the full pipe: see ioloop_prepare_fd"

const struct part parts[] = {
    {"on-the-loop", on_the_loop, 2, "a signal wakes the loop, and its callback runs there",
     READ_BLOCKS},
    {"any-moment", any_moment, 1, "even one that comes while others are dealt with", READ_BLOCKS},
    {"flood", flood, 2, "a flood of one signal does not block or lose another", WRITE_BLOCKS},
    {"keeps-errno", keeps_errno, 1, "the handler leaves errno alone", WRITE_BLOCKS},
    {"tidy", tidy, 2, "signals_close puts everything back", READ_BLOCKS},
    {"forgets", forgets, 1, "no callback runs after signals_close", READ_BLOCKS},
    {"failures", failures, 1, "a failure is reported, and does no harm", READ_BLOCKS},
    {0},
};
