/* Fault injection: for each fault in the catalogue and for every N, runs a workload in which the
 * Nth such call fails, and has the judge look at the result. */
#include "kit.h"
#include "protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define CHUNKED "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1a\r\n" LOWER "\r\n"
#define COUNTED "HTTP/1.1 200 OK\r\nContent-Length: 26\r\n\r\n" UPPER

/* ---- The workloads ----
 *
 * A workload is one whole run of a stage. A fault can keep any request from being sent, so no reply
 * waits at a barrier for another. */

enum { TARGET_COUNT = 2 };

/* No byte occurs twice in the bodies, so any piece of the output can be traced to its place. */
struct target {
    const char *url, *body;
};

struct workload {
    struct command command;
    struct target targets[TARGET_COUNT];
    int rounds;
    bool times_out;      /* every URL does, even with no fault */
    const char *edited;  /* this file is touched after the first round, and SIGTERM ends the run */
    const char *reaches; /* a call that it is there to exercise */
};

static const char *serve(const char *host, struct script script) {
    static struct server *server;
    if (!server)
        server = server_start();
    const char *port_and_path = strrchr(server_script(server, script), ':');
    return format("http://%s%s", host, port_and_path);
}

static struct workload make(const char *first_url, const char *second_url, const char *const *extra,
                            const char *reaches) {
    struct args args = {0};
    args_add_all(&args, ARGS(first_url, "--urls", "urls"));
    args_add_all(&args, extra);
    temp_file("urls", format("# a comment\n%s\n", second_url));
    struct command command = {
        .program = bin_path(format("faulty_stage%d", tested_stage())),
        .args = args.items,
        .cwd = temp_dir(),
        .is_tool = true, /* it audits itself, and the judge reads all that it says */
    };
    if (!lookups_can_be_faked(command.program))
        skip("the program does not load the stand-in for getaddrinfo");
    return (struct workload){.command = with_fake_lookups(command),
                             .targets = {{first_url, LOWER}, {second_url, UPPER}},
                             .rounds = 1,
                             .reaches = reaches};
}

/* The first URL's first address refuses and its reply pauses, so the second waits in the spool. */
static struct workload fetching(const char *const *extra, const char *reaches) {
    struct script paused = {CHUNKED "0\r\n\r\n", .split = sizeof CHUNKED - 10, .pause = 0.002};
    return make(serve(format("first-%d.test", net_closed_port()), paused),
                serve("127.0.0.1", (struct script){.bytes = COUNTED}), extra, reaches);
}

/* A list file, a lookup, two addresses and the spool. */
static struct workload workload_fetch(void) {
    return fetching(ARGS("--max-time", "3600"), tested_stage() == 1 ? "setsockopt" : "pread");
}

static struct workload reloading(const char *edited, const char *reaches) {
    struct workload workload =
        fetching(ARGS("--every", "3600", "--autoreload", "--check-time", "0.003"), reaches);
    workload.rounds = 2;
    workload.edited = temp_path(edited);
    return workload;
}

static struct workload workload_rebuild(void) {
    struct workload workload = reloading("program", "access");
    file_copy(workload.command.program, workload.edited);
    workload.command.program = workload.edited;
    return workload;
}

/* ---- Running one ---- */

struct run {
    struct process *process;
    bool hung, was_stopped;
};

static int complaints_about(const struct process *process, const struct target *target) {
    return occurrences(process->err.data, format(": %s: ", target->url));
}

/* A round is over when its last URL is printed or complained of, or when it could not begin. */
static int rounds_over(const struct workload *workload, const struct process *process) {
    const struct target *last = &workload->targets[TARGET_COUNT - 1];
    const char *name = strrchr(workload->command.program, '/') + 1;
    return occurrences(process->out.data, last->body) + complaints_about(process, last) +
           occurrences(process->err.data, format("%s: out of memory", name));
}

static void touch(const char *path) {
    static time_t when;
    when++;
    const struct timespec times[] = {{.tv_sec = when}, {.tv_sec = when}};
    must(utimensat(AT_FDCWD, path, times, 0) == 0, "utimensat");
}

/* Plays the user of a reloading monitor, who saves the file again whenever it asks for that. */
static void steer(const struct workload *workload, struct run *run, int *edits) {
    int rounds = rounds_over(workload, run->process);
    if (rounds >= workload->rounds && !run->was_stopped) {
        process_signal(run->process, SIGTERM);
        run->was_stopped = true;
    } else if (rounds > 0 && *edits <= occurrences(run->process->err.data, "the next edit")) {
        touch(workload->edited);
        ++*edits;
    }
}

/* `settings` are added to the environment. A run that takes over `patience` seconds has hung. */
static struct run workload_run(const struct workload *workload, const char *const *settings,
                               double patience) {
    struct command command = workload->command;
    struct args env = {0};
    args_add(&env, "IOLOOP_TRACE");
    args_add_all(&env, command.env);
    args_add_all(&env, settings);
    command.env = env.items;

    struct run run = {.process = process_start(command)};
    for (int edits = 0; process_is_running(run.process); sleep_seconds(0.001)) {
        if (seconds_now() > run.process->started + patience) {
            process_stop(run.process, SIGKILL);
            run.hung = true;
        } else if (workload->edited) {
            steer(workload, &run, &edits);
        }
    }
    return run;
}

/* ---- The judge ----
 *
 * A clean error has a documented exit code and a message, and every byte that is missing from the
 * output is reported. The judge does not know which fault there was. */

enum { EXIT_TIMED_OUT = 28 };

/* What the program said on standard error. */
struct account {
    int messages;
    int of_rounds; /* those that give up on the rest of a round, and not on one URL */
    const char *stray;
};

static struct account read_account(const struct workload *workload, const char *text) {
    const char *prefix = format("%s: ", strrchr(workload->command.program, '/') + 1);
    struct account account = {0};
    for (size_t size; *text; text += size + (text[size] == '\n')) {
        size = strcspn(text, "\n");
        if (starts_with(text, NOTE) || starts_with(text, "trace ") ||
            starts_with(text, "autoreload: "))
            continue;
        const char *line = format("%.*s", (int)size, text);
        if (strstr(line, "beats are dropped")) /* a busy machine can cause that */
            continue;
        account.messages++;
        account.of_rounds += !strstr(line, "http://") || strstr(line, "cannot write output");
        if (!starts_with(line, prefix) || strstr(line, strerror(0)))
            account.stray = line;
    }
    return account;
}

static const char *judge_end(struct run run, struct account account) {
    const struct process *process = run.process;
    if (run.hung)
        return "a hang";
    if (process->signal && !(run.was_stopped && process->signal == SIGTERM))
        return format("a crash: signal %d", process->signal);
    const char *finding = strstr(process->err.data, NOTE_WRONG);
    if (finding)
        return format("a leak: %.*s", (int)strcspn(finding, "\n"), finding);
    /* Our SIGTERM can catch a program that has already given up and dropped its handler. */
    if (!strstr(process->err.data, NOTE_AUDITED) && !(run.was_stopped && account.messages > 0))
        return "an end that skipped the audit";
    return account.stray ? format("a message that explains nothing: %s", account.stray) : NULL;
}

/* The output must be the beginnings of the bodies, in order, round after round. */
static bool is_in_order(const struct workload *workload, const char *output) {
    for (int i = 0; i < workload->rounds * TARGET_COUNT; i++) {
        for (const char *body = workload->targets[i % TARGET_COUNT].body; *body && *body == *output;
             body++)
            output++;
    }
    return *output == '\0';
}

static const char *judge_output(const struct workload *workload, const struct process *process,
                                struct account account) {
    if (process->out.size != strlen(process->out.data) || !is_in_order(workload, process->out.data))
        return "output that is garbled, repeated or out of order";
    if (account.of_rounds > 0 && process->exit_code > 0)
        return NULL; /* it gave up altogether, and said so */
    for (const struct target *target = workload->targets; target < workload->targets + TARGET_COUNT;
         target++) {
        int missing = workload->rounds - occurrences(process->out.data, target->body);
        if (missing > complaints_about(process, target) + account.of_rounds)
            return format("a silent loss of output from %s", target->url);
    }
    return NULL;
}

/* Of several rounds, only the last one decides the exit code. */
static bool last_round_is_whole(const struct workload *workload, const struct buffer *output) {
    const char *round = format("%s%s", workload->targets[0].body, workload->targets[1].body);
    return workload->rounds > 1 && output->size >= strlen(round) &&
           strcmp(output->data + output->size - strlen(round), round) == 0;
}

static const char *judge_code(const struct workload *workload, const struct process *process,
                              struct account account) {
    static const int documented[] = {2, 6, 7, 23, 27, EXIT_TIMED_OUT, 55, 56};
    if (process->signal)
        return NULL;
    if (process->exit_code == 0)
        return account.messages == 0 || last_round_is_whole(workload, &process->out)
                   ? NULL
                   : "exit code 0 after a failure";
    for (size_t i = 0; i < COUNT_OF(documented); i++) {
        if (process->exit_code == documented[i])
            return account.messages > 0 ? NULL : "a failure with no message";
    }
    return format("exit code %d, which no fault explains", process->exit_code);
}

static bool is_unharmed(const struct workload *workload, const struct process *process,
                        struct account account) {
    if (!workload->times_out)
        return account.messages == 0;
    return process->exit_code == EXIT_TIMED_OUT && account.messages == TARGET_COUNT &&
           occurrences(process->err.data, ": timed out\n") == TARGET_COUNT;
}

/* Returns NULL, or what is wrong. Unless `may_fail`, even a clean error is wrong. */
static const char *judge(const struct workload *workload, struct run run, bool may_fail) {
    struct account account = read_account(workload, run.process->err.data);
    const char *wrong = judge_end(run, account);
    if (!wrong)
        wrong = judge_output(workload, run.process, account);
    if (!wrong)
        wrong = judge_code(workload, run.process, account);
    if (!wrong && !may_fail && !is_unharmed(workload, run.process, account))
        wrong = "an error, where the program should have carried on";
    return wrong;
}

/* ---- The catalogue ---- */

enum harm {
    HARMLESS, /* the run must come out just as it does with no fault */
    SHORTAGE, /* so too from stage 2 on, if it happens only once: the URL waits and tries again */
    HARMFUL,  /* a clean error is allowed */
};

struct fault {
    const char *call;
    int result; /* as in protocol.h */
    enum harm harm;
};

/* The results are taken from each call's manual, in Linux or POSIX. Some calls are absent because
 * nothing in their manuals can happen to them here: timerfd_settime, sigaction, fcntl on flags. */
static const struct fault catalogue[] = {
    {"malloc", ENOMEM, HARMFUL}, /* malloc and its kin, and getaddrinfo's list */

    {"getaddrinfo", EMFILE, SHORTAGE},
    {"getaddrinfo", EAGAIN, HARMFUL}, /* stands for EAI_AGAIN */
    {"pthread_create", EAGAIN, SHORTAGE},

    {"socket", EMFILE, SHORTAGE},
    {"socket", ENFILE, SHORTAGE},
    {"socket", ENOMEM, HARMFUL},
    {"setsockopt", ENOMEM, HARMFUL},
    {"getsockopt", ENOBUFS, HARMFUL},
    {"connect", EINTR, HARMLESS},
    {"connect", EADDRNOTAVAIL, HARMFUL},
    {"send", EINTR, HARMLESS},
    {"send", EAGAIN, HARMLESS},
    {"send", FAULT_SHORT, HARMLESS},
    {"send", EPIPE, HARMFUL},
    {"recv", EINTR, HARMLESS},
    {"recv", EAGAIN, HARMLESS},
    {"recv", FAULT_SHORT, HARMLESS},
    {"recv", ECONNRESET, HARMFUL},
    {"recv", ENOMEM, HARMFUL},

    {"epoll_create1", EMFILE, HARMFUL},
    {"timerfd_create", EMFILE, HARMFUL},
    {"epoll_ctl", ENOMEM, HARMFUL},
    {"epoll_ctl", ENOSPC, HARMFUL},
    {"epoll_wait", EINTR, HARMLESS},
    {"poll", EINTR, HARMLESS},
    {"poll", ENOMEM, HARMFUL},
    {"select", EINTR, HARMLESS},
    {"select", ENOMEM, HARMFUL},

    /* The waker. Its pipe is never full here, and is read only when it holds a byte: no EAGAIN. */
    {"pipe", EMFILE, HARMFUL},
    {"read", EINTR, HARMLESS},
    {"write", EINTR, HARMLESS},

    {"fopen", EMFILE, HARMFUL},
    {"mkstemp", EMFILE, HARMLESS},
    {"pwrite", EINTR, HARMLESS},
    {"pwrite", FAULT_SHORT, HARMLESS},
    {"pwrite", ENOSPC, HARMLESS},
    {"pread", EINTR, HARMLESS},
    {"pread", FAULT_SHORT, HARMLESS},
    {"pread", EIO, HARMFUL},
    {"output", EINTR, HARMLESS},
    {"output", EAGAIN, HARMLESS},
    {"output", FAULT_SHORT, HARMLESS},
    {"output", ENOSPC, HARMFUL},
    {"fstat", ENOMEM, HARMFUL},

    /* The reloader. Once it has started, it must outlast any fault and reload in the end. */
    {"stat", ENOMEM, HARMFUL},
    {"getcwd", ENOMEM, HARMFUL},
    {"setenv", ENOMEM, HARMFUL},
    {"access", ENOMEM, HARMLESS},
    {"open", EMFILE, HARMLESS},
    {"chdir", ENOMEM, HARMLESS},
    {"execv", ENOMEM, HARMLESS},
    {"execv", ETXTBSY, HARMLESS},
    {0},
};

/* ---- Sweeping ---- */

/* Once finds the error paths. An outage also fails whatever those paths try next. */
enum { ONCE = 1, OUTAGE = 20 };

struct sweep {
    struct workload workload;
    const char *backend; /* "" for the default */
    int times;
};

static struct run run_with(const struct sweep *sweep, const char *plan, double patience) {
    const char *backend = format("IOLOOP_BACKEND=%s", sweep->backend);
    expect_case("%s %s", backend, shell_quoted(plan));
    return workload_run(&sweep->workload, ARGS(backend, plan), patience);
}

static const char *plan_for(const char *call, int result, int skip, int times) {
    return format(PLAN_VARIABLE "=%s %d %d %d", call, result, skip, times);
}

/* Returns what the program said. */
static const char *run_and_judge(const struct sweep *sweep, const char *plan, bool may_fail) {
    struct run run = run_with(sweep, plan, scaled(WATCHDOG_SECONDS));
    const char *wrong = judge(&sweep->workload, run, may_fail);
    if (wrong)
        expect_failed(may_fail ? "the right output or a clean error" : "the right output", wrong,
                      "a call's failure is not handled; protocol.h explains the plan");
    return run.process->err.data;
}

static int calls_in(const char *calls_made, const char *call) {
    return occurrences(calls_made, format(NOTE_CALL "%s\n", call));
}

/* Lists the calls of a run with no fault. Which they are depends a little on timing. */
static const char *list_calls(const struct sweep *sweep) {
    const char *calls_made, *wanted = sweep->workload.reaches;
    WAIT_UNTIL(calls_in(calls_made = run_and_judge(sweep, PLAN_VARIABLE, false), wanted) > 0,
               format("the workload to call %s", wanted), NULL);
    return calls_made;
}

/* N goes up to the count in that list, and on for as long as there still is an Nth call. */
static int try_every_n(const struct sweep *sweep, const struct fault *fault, int calls) {
    bool may_fail = fault->harm == HARMFUL ||
                    (fault->harm == SHORTAGE && (tested_stage() == 1 || sweep->times > ONCE));
    int injected = 0;
    bool fired = false;
    for (int skip = 0; skip < calls || fired; skip++) {
        const char *plan = plan_for(fault->call, fault->result, skip, sweep->times);
        fired = strstr(run_and_judge(sweep, plan, may_fail), NOTE_FIRED) != NULL;
        injected += fired;
    }
    return injected;
}

static void try_every_fault(struct sweep sweep) {
    const char *calls_made = list_calls(&sweep);
    int injected = 0;
    for (const struct fault *fault = catalogue; fault->call; fault++)
        injected += try_every_n(&sweep, fault, calls_in(calls_made, fault->call));
    expect_true(injected > 0, "some fault to be injected", "the plan does not reach the program");
    printf("%4d runs with a fault %s%s%s\n", injected, sweep.times == ONCE ? "once" : "that lasts",
           *sweep.backend ? ", on " : "", sweep.backend);
}

static const char *thoroughly(struct workload workload) {
    const char *const *backends = tested_stage() == 1 ? ARGS("") : ARGS("epoll", "poll", "select");
    for (; *backends; backends++) {
        try_every_fault((struct sweep){workload, *backends, ONCE});
        try_every_fault((struct sweep){workload, *backends, OUTAGE});
    }
    return OK;
}

/* ---- Scenarios ---- */

static const char *quick(void) {
    struct workload workload = tested_stage() == 5 ? workload_rebuild() : workload_fetch();
    try_every_fault((struct sweep){workload, "", ONCE});
    return OK;
}

static const char *fetch(void) {
    return thoroughly(workload_fetch());
}

/* A silent server and a slow lookup. */
static const char *deadline(void) {
    struct script endless = {CHUNKED, .ending = THEN_STAY_OPEN};
    struct script cut = {COUNTED, sizeof COUNTED - 10, .ending = THEN_STAY_OPEN};
    struct workload workload = make(serve("127.0.0.1", endless), serve("slow-15.test", cut),
                                    ARGS("--max-time", "0.01"), "socket");
    workload.times_out = true;
    return thoroughly(workload);
}

static const char *traced(void) {
    struct workload workload = workload_fetch();
    struct args env = {0};
    args_add_all(&env, workload.command.env);
    args_add(&env, "IOLOOP_TRACE=1");
    workload.command.env = env.items;
    return thoroughly(workload);
}

static const char *rounds(void) {
    struct workload workload = fetching(ARGS("--every", "0.002", "--count", "3"), "pread");
    workload.rounds = 3;
    return thoroughly(workload);
}

static const char *edit(void) {
    return thoroughly(reloading("urls", "execv"));
}

static const char *rebuild(void) {
    return thoroughly(workload_rebuild());
}

static const char *judge_can_fail(void) {
    static const struct {
        const char *call;
        int result;
        const char *verdict;
    } bugs[] = {
        {"free", FAULT_SKIP, "never freed"},
        {"close", FAULT_SKIP, "never closed"},
        {"output", FAULT_SKIP, "output"},
        {"recv", CRASH, "a crash"},
        {"recv", HANG, "a hang"},
        {"recv", ECONNRESET, "should have carried on"},
    };
    struct sweep sweep = {workload_fetch(), "", ONCE};
    for (size_t i = 0; i < COUNT_OF(bugs); i++) {
        struct run run = run_with(&sweep, plan_for(bugs[i].call, bugs[i].result, 0, OUTAGE),
                                  bugs[i].result == HANG ? 0.1 : scaled(WATCHDOG_SECONDS));
        const char *verdict = judge(&sweep.workload, run, bugs[i].result < 0);
        expect_contains("the verdict", verdict ? verdict : "all is well", bugs[i].verdict,
                        "the judge or the audit has gone blind");
    }
    return OK;
}

static const struct scenario scenarios[] = {
    {"judge", "planted leaks, losses, crashes and hangs are seen", judge_can_fail, EVERY_STAGE(OK)},
    {"quick", "each fault once, on the default back end", quick, EVERY_STAGE(OK)},
    {"fetch", "a list, a lookup and the spool", fetch, EVERY_STAGE(OK), .is_slow = true},
    {"deadline", "URLs that time out", deadline, EVERY_STAGE(OK), .is_slow = true},
    {"traced", "with the trace on", traced, .outcomes = {NULL, OK, OK}, .is_slow = true},
    {"rounds", "three rounds", rounds, .outcomes = {[3] = OK, OK}, .is_slow = true},
    {"edit", "a reload for the list, then SIGTERM", edit, ON_STAGE(5, OK), .is_slow = true},
    {"rebuild", "a reload for the program, then SIGTERM", rebuild, ON_STAGE(5, OK),
     .is_slow = true},
    {0},
};

int main(int argc, char **argv) {
    return run_scenarios(argc, argv, (const struct scenario_group[]){{"faults", scenarios}, {0}});
}
