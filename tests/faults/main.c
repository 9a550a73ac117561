/* Fault injection: for each fault in the catalogue and for every N, runs a workload in which the
 * Nth such call fails, and has the judge look at the result. */
#include "protocol.h"
#include "workload.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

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

static const char *quickly(struct workload workload) {
    try_every_fault((struct sweep){workload, "", ONCE});
    return OK;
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
    return quickly(tested_stage() == 5 ? workload_rebuild() : workload_fetch());
}

static const char *fetch(void) {
    return thoroughly(workload_fetch());
}

static const char *deadline(void) {
    return thoroughly(workload_deadline());
}

static const char *traced(void) {
    return thoroughly(workload_traced());
}

static const char *rounds(void) {
    return thoroughly(workload_rounds());
}

static const char *edit(void) {
    return thoroughly(workload_edit());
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
