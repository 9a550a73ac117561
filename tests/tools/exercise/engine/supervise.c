/* Watches a running part, tells a hang from a slow machine, and ends whatever the part started. */
#include "supervise.h"

#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/prctl.h>
#endif

/* ---- Descendants ----
 * Killing a process group misses a process that has left it. On Linux such an orphan can be made a
 * child of this process, and then found in /proc. Elsewhere these functions find no process. */

static struct args children_of(pid_t parent) {
    char line[4096] = "";
    FILE *list = fopen(format("/proc/%ld/task/%ld/children", (long)parent, (long)parent), "r");
    bool is_read = list && fgets(line, sizeof line, list);
    if (list)
        fclose(list);
    return words_of(is_read ? format("%s", line) : "");
}

static pid_t pid_from(const char *word) {
    return (pid_t)strtol(word, NULL, 10);
}

static void adopt_orphans(void) {
#ifdef __linux__
    prctl(PR_SET_CHILD_SUBREAPER, 1);
#endif
}

/* Each one that is killed may leave orphans of its own, so the list is read until it is empty. */
static void end_descendants(void) {
    for (struct args children; (children = children_of(getpid())).count > 0;) {
        kill(pid_from(children.items[0]), SIGKILL);
        waitpid(pid_from(children.items[0]), NULL, 0);
    }
}

static bool has_children(pid_t parent) {
    return children_of(parent).count > 0;
}

/* A test may run a copy of the program, so only the last part of its path is compared. */
static int signal_descendants(pid_t parent, const char *program, int signal) {
    struct args children = children_of(parent);
    int count = 0;
    for (size_t i = 0; i < children.count; i++) {
        char path[PATH_MAX] = "";
        pid_t child = pid_from(children.items[i]);
        if (readlink(format("/proc/%ld/exe", (long)child), path, sizeof path - 1) > 0 &&
            ends_with(path, format("/%s", program)))
            count += kill(child, signal) == 0;
        else
            count += signal_descendants(child, program, signal);
    }
    return count;
}

/* ---- Limits ---- */

enum { MIB = 1024 * 1024, MEMORY_MAX_KIB = 1024 * 1024 };

#define SAMPLE_SECONDS 0.05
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
    for (double until = seconds_now() + seconds; seconds_now() < until; sleep_seconds(0.002)) {
        if (!process_is_running(run) || (limits->is_harness && has_failed_scenario(run)))
            return true;
    }
    return false;
}

/* Time is counted in samples, so that a time when the whole machine stood still does not count. */
static enum run_end watch(struct process *run, const struct limits *limits) {
    double waited = 0, asleep = 0, cpu = 0;
    size_t printed = 0;
    while (!wait_for(run, SAMPLE_SECONDS, limits)) {
        double cpu_before = cpu;
        cpu = cpu_seconds_of(run->pid);
        asleep = cpu >= 0 && cpu == cpu_before ? asleep + SAMPLE_SECONDS : 0;
        waited = limits->is_harness && run->out.size > printed ? 0 : waited + SAMPLE_SECONDS;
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
    adopt_orphans();
    *run = process_start(command);
    static pid_t owner;
    if (owner != getpid())
        clean_up_at_exit(end_descendants);
    owner = getpid();
    enum run_end ending = watch(*run, &limits);
    if (ending != ENDED && !limits.hang_is_expected)
        ask_where_it_is(*run, &limits);
    if (limits.program) { /* after SIGTERM, the test stops the programs that it started */
        process_signal(*run, SIGTERM);
        wait_for(*run, REPORT_SECONDS, &(struct limits){0});
    }
    process_stop(*run, SIGKILL);
    kill(-(*run)->pid, SIGKILL);
    end_descendants();
    return ending;
}
