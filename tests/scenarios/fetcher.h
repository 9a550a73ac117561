/* What the scenarios share: one server, and short ways to run the program under test against it. */
#ifndef SCENARIOS_FETCHER_H
#define SCENARIOS_FETCHER_H

#include "kit.h"

/* The exit codes of the contract, written out again because the harness trusts no stage's header.
 */
enum {
    EXIT_NOT_HTTP = 1,
    EXIT_USAGE = 2,
    EXIT_BAD_URL = 3,
    EXIT_LOOKUP = 6,
    EXIT_CONNECT = 7,
    EXIT_MALFORMED = 8,
    EXIT_CUT_SHORT = 18,
    EXIT_OUTPUT = 23,
    EXIT_TIMED_OUT = 28,
    EXIT_EMPTY_REPLY = 52,
    EXIT_SEND = 55,
    EXIT_RECEIVE = 56,
};

/* For a scenario that needs an option or a part that earlier stages do not have. */
#define FROM_STAGE_2(outcome) .outcomes = {NULL, outcome, outcome, outcome, outcome}
#define FROM_STAGE_3(outcome) .outcomes = {NULL, NULL, outcome, outcome, outcome}
#define FROM_STAGE_4(outcome) .outcomes = {NULL, NULL, NULL, outcome, outcome}
#define FROM_STAGE_5(outcome) .outcomes = {NULL, NULL, NULL, NULL, outcome}

extern const struct scenario lessons[], command_line[], urls[], replies[], sockets[], limits[],
    lookups[], environment[], rounds[], reloads[], binaries[], mini_limits[], slow_readers[];

/* The scenario's server, started when first asked for, and a URL on it. */
struct server *web(void);
const char *url(const char *path);
const char *url_at(const char *host, const char *path);    /* the same port, by another name */
const char *copies_of_url(const char *path, size_t count); /* a list, one a line */
const char *refusing_url(void);

/* These take the arguments of the program under test. */
struct command fetcher(const char *const *args);
#define START(...) process_start(fetcher(ARGS(__VA_ARGS__)))
#define RUN(...) process_run(fetcher(ARGS(__VA_ARGS__)))

/* Adds the stand-in for getaddrinfo, or skips the scenario if the program will not load it. */
struct command needing_lookups(struct command command);

/* Adds it if it loads, so that a program that takes nonsense for a host asks no name server. */
struct command offline(struct command command);

/* Whether it is the project's own program, of which more is asked than the contract says. */
bool is_ours(void);

/* For a scenario that ends the program with a signal. Stages 1 and 2 catch none, so Valgrind could
 * only report that they had not finished. */
void skip_leak_check_of_sudden_death(void);

/* Time enough for a wrong thing to happen. A busy machine can only make such a check too lenient.
 */
void allow_time(void);

/* Sets `result` to whether `condition` comes true. If this stage is declared to have the outcome
 * `if_so`, it gets the whole watchdog to do it; if not, as long as allow_time gives. */
double patience_for(const char *if_so);
#define OBSERVE(result, condition, if_so)                                                          \
    for (double until = seconds_now() + patience_for(if_so);                                       \
         !((result) = (condition)) && seconds_now() < until;)                                      \
    sleep_seconds(0.001)

/* Lets requests at /hold go on as they come, until the program ends. */
void release_until_it_ends(struct process *run);

/* Sends SIGSTOP or SIGTSTP, and waits until the program has stopped. */
void suspend(struct process *run, int signal);

/* The lines on standard error so far. This, expect_success and expect_failure overlook the message
 * about dropped beats, which a busy machine can cause. */
int count_messages(const struct process *run);

/* Exit code 0, this output, and nothing on standard error. */
void expect_success(struct process *run, const char *output, const char *cause);

/* This exit code, this output, and one line on standard error. */
void expect_failure(struct process *run, int code, const char *output, const char *cause);

/* Standard error has one of these words, in any case. */
void expect_mention(const struct process *run, const char *const *words);

/* Line `index` of --summary has these fields. Returns the milliseconds. */
long expect_summary(const struct process *run, int index, const char *status, long bytes,
                    const char *address);

/* The body of /bytes/N. */
const char *body_of_size(size_t size);

/* Accepts a connection on a listener from net_listen, for a scenario that is its own server. */
int accept_client(int listener);
int accept_request(int listener); /* the same, and then reads the request */

/* ---- Monitors ----
 *
 * Scenarios count reloads without reading the program's messages. A monitor runs a round as soon as
 * it starts. So if its rounds are an hour apart, every round after the first is a reload. */

/* A program in bin/ that takes a monitor's place, says how it was started, and exits. */
#define SUCCESSOR "harness_successor"

/* The program with --autoreload, quick checks, rounds an hour apart, and then these arguments,
 * which may set --every or --check-time again. */
struct command monitor(const char *const *args);

/* Starts it, and waits for the first line of output. */
struct process *start_monitor(struct command command);

/* Sends SIGTERM, and fails unless the monitor dies by that signal. */
void stop_monitor(struct process *run);

/* Waits until the output has this many lines, allows time for another, and expects none. */
void expect_rounds(struct process *run, int count, const char *cause);

/* These put a file into the temporary folder in one step, by renaming, and return its full name. */
const char *save(const char *name, const char *bytes, size_t size);
const char *save_list(const char *path); /* the file "urls", holding one URL */
const char *install(const char *program, const char *name);

/* The process became SUCCESSOR, with the same PID. */
void expect_successor(struct process *run);

#endif
