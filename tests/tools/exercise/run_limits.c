/* Watches a running part, and tells a hang from a slow machine. */
#include "run_limits.h"

#include "orphans.h"

#include <signal.h>
#include <string.h>
#include <time.h>

enum { MIB = 1024 * 1024, MEMORY_MAX_KIB = 1024 * 1024 };

#define LOOK_SECONDS 0.05
#define REPORT_SECONDS 10.0 /* for a sanitizer to look up the lines in a call stack */

/* Negative where the system will not say. */
static double cpu_seconds_of(pid_t pid) {
#ifndef __APPLE__
    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid(pid, &clock) == 0 && clock_gettime(clock, &used) == 0)
        return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
#endif
    (void)pid;
    return -1;
}

static bool has_failed_scenario(const struct process *run) {
    return strstr(buffer_text(&run->out), "FAIL  ") != NULL;
}

/* Returns whether it is over. */
static bool wait_for(struct process *run, double seconds, const struct limits *limits) {
    for (double until = seconds_now() + seconds; seconds_now() < until; sleep_seconds(0.001)) {
        if (!process_is_running(run) || (limits->is_harness && has_failed_scenario(run)))
            return true;
    }
    return false;
}

/* Time is counted in looks, so that a time when the whole machine stood still does not count. */
static enum run_end watch(struct process *run, const struct limits *limits) {
    double waited = 0, asleep = 0, cpu = 0;
    size_t printed = 0;
    while (!wait_for(run, LOOK_SECONDS, limits)) {
        double cpu_before = cpu;
        cpu = cpu_seconds_of(run->pid);
        asleep = cpu >= 0 && cpu == cpu_before ? asleep + LOOK_SECONDS : 0;
        waited = limits->is_harness && run->out.size > printed ? 0 : waited + LOOK_SECONDS;
        printed = run->out.size;
        if (proc_status(run->pid, "VmRSS") > MEMORY_MAX_KIB)
            return TOO_BIG;
        if (waited > limits->seconds)
            return OVERDUE;
        if (limits->program || limits->hang_is_expected)
            continue;
        if (cpu > limits->seconds * 0.5)
            return SPINNING;
        if (asleep > limits->seconds * 0.3 && !has_children(run->pid))
            return ASLEEP;
    }
    return ENDED;
}

static void ask_where_it_is(struct process *run, const struct limits *limits) {
    if (!limits->program)
        process_signal(run, SIGABRT);
    else if (signal_descendants(run->pid, limits->program, SIGABRT) == 0)
        return;
    wait_for(run, REPORT_SECONDS + scaled(1), limits);
}

enum run_end run_within_limits(struct command command, struct limits limits, struct process **run) {
    command.is_tool = true;
    command.max_file_size = limits.program ? 256L * MIB : MIB;
    orphans_prepare();
    *run = process_start(command);
    enum run_end ending = watch(*run, &limits);
    if (ending != ENDED && !limits.hang_is_expected)
        ask_where_it_is(*run, &limits);
    if (limits.program) { /* after SIGTERM, the test stops the programs that it started */
        process_signal(*run, SIGTERM);
        wait_for(*run, REPORT_SECONDS, &(struct limits){0});
    }
    process_stop(*run, SIGKILL);
    orphans_end((*run)->pid);
    return ending;
}
