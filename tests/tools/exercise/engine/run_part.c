/* Runs one part under limits, and ends whatever it started. A part is a function that calls the
 * learner's code, a function that tests a program built on that code, or a list of scenarios. */
#include "engine.h"

#include <limits.h>
#include <signal.h>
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

/* Each one that is killed may leave orphans of its own, so the list is read until it is empty. */
static void end_descendants(void) {
    for (struct args children; (children = children_of(getpid())).count > 0;) {
        kill(pid_from(children.items[0]), SIGKILL);
        waitpid(pid_from(children.items[0]), NULL, 0);
    }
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

/* ---- Limits, which guard against accidents. Only a container guards against malice ---- */

struct limits {
    double seconds;
    bool hang_is_expected; /* then only the time counts, and nobody asks where it hung */
    const char *program;   /* the name of the learner's program, if the command starts that */
    bool is_harness;       /* then the time is for each scenario, and a failure ends the run */
};

enum { MEMORY_MAX_KIB = 1024 * 1024 };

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
        if (asleep > limits->seconds * 0.3 && children_of(run->pid).count == 0)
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

/* When it returns, the process has ended, and so has every other child of this one. A sanitizer's
 * log shows where a hang was, because the code is stopped with SIGABRT. */
static enum run_end run_within_limits(struct command command, struct limits limits,
                                      struct process **run) {
    command.is_tool = true;
    command.max_file_size = limits.program ? 256L * MIB : MIB;
#ifdef __linux__
    prctl(PR_SET_CHILD_SUBREAPER, 1); /* orphans become children of this process */
#endif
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

/* ---- The command ---- */

#define PART_SECONDS 10.0
enum { VALGRIND_SLOWDOWN = 10, TSAN_SLOWDOWN = 2 };

/* Just before the harness's own watchdog, so that there is time to ask where the program is. */
#define SCENARIO_SECONDS (WATCHDOG_SECONDS - 1)

bool command_for_part(struct build *build, const struct finding *finding,
                      struct conditions conditions, struct command *command) {
    const struct exercise *exercise = build->answer.exercise;
    bool is_black_box = *finding->program;
    const char *built =
        build_program(build, is_black_box ? finding->program : THE_CHECK, conditions.sanitizer);
    if (!built)
        return false;
    struct args words = {0}, changes = {0};
    if (*finding->scenarios) {
        args_add_all(&words, ARGS(bin_path("harness"), "--stage", format("%d", exercise->stage),
                                  "--program", built));
        if (finding->scenario)
            args_add(&words, finding->scenario);
        else if (strcmp(finding->scenarios, "all") != 0)
            args_add_all(&words, words_of(finding->scenarios).items);
    } else if (is_black_box) {
        const char *check = format("%s/" THE_CHECK, build->folder);
        if (!is_listed(build->made, check)) {
            file_copy(build_starter_check(exercise), check);
            args_add(&build->made, check);
        }
        args_add_all(&words, ARGS(check, finding->name));
        args_add(&changes, format("EXERCISE_PROGRAM=%s", built));
    } else {
        if (conditions.valgrind)
            args_add_all(&words, ARGS("valgrind", "--quiet", "--trace-children=yes", "--vgdb=no",
                                      "--leak-check=full", "--show-leak-kinds=definite,indirect"));
        args_add_all(&words, ARGS(built, finding->name));
    }
    if (is_black_box && conditions.valgrind)
        args_add(&changes, "HARNESS_VALGRIND=1");
    *command = (struct command){words.items[0], words.items + 1, .env = changes.items};
    return true;
}

/* ---- Reports ---- */

static bool is_report(const char *text) {
    return (strstr(text, "ERROR: ") || strstr(text, "WARNING: ThreadSanitizer") ||
            strstr(text, "runtime error: ")) &&
           !strstr(text, "LeakSanitizer has encountered");
}

/* A check may start a process that is meant to crash, and our own leak finder cannot see the stacks
 * of the check's threads. So those reports count only if they lead to the learner's code. */
static void read_logs(const char *folder, bool is_black_box, struct evidence *evidence) {
    struct args names = names_starting(folder, "log.");
    for (size_t i = 0; i < names.count; i++) {
        const char *text = file_text(format("%s/%s", folder, names.items[i]));
        bool is_own = is_black_box || pid_from(names.items[i] + 4) == evidence->run->pid;
        if (is_report(text) &&
            ((is_own && !strstr(text, "leak finder")) || mentions_any_file(text, evidence->paths)))
            args_add(&evidence->reports, text);
    }
}

/* Valgrind writes to standard error, and so does gcc's UBSan. From a black box, the test quotes
 * what they wrote. */
static void read_streams(struct conditions conditions, struct evidence *evidence) {
    const char *out = evidence->run->out.data, *err = evidence->run->err.data;
    const char *quoted = strstr(out, "this report:\n");
    if (conditions.valgrind && strstr(err, "== "))
        args_add(&evidence->reports, err);
    else if (conditions.valgrind && quoted)
        args_add(&evidence->reports, quoted);
    if (evidence->reached_end || conditions.valgrind)
        return;
    struct args lines = lines_of(replaced(format("%s\n%s", err, out), "\\n", "\n"));
    for (size_t i = 0; i < lines.count; i++) {
        if (strstr(lines.items[i], ": runtime error: ")) {
            evidence->reports = (struct args){0};
            args_add(&evidence->reports, format("%s\n", lines.items[i]));
            return;
        }
    }
}

/* ---- Running ---- */

static struct limits limits_for(const struct finding *finding, struct conditions conditions) {
    struct limits limits = {.seconds = *finding->scenarios ? SCENARIO_SECONDS : PART_SECONDS,
                            .hang_is_expected = conditions.hang_seconds > 0,
                            .program = *finding->program ? finding->program : NULL,
                            .is_harness = *finding->scenarios};
    if (finding->seconds > 0)
        limits.seconds = finding->seconds;
    limits.seconds *= conditions.valgrind                 ? VALGRIND_SLOWDOWN
                      : conditions.sanitizer == WITH_TSAN ? TSAN_SLOWDOWN
                                                          : 1;
    limits.seconds = limits.hang_is_expected ? conditions.hang_seconds : scaled(limits.seconds);
    return limits;
}

/* The program's path is a temporary one, which would mean nothing to the learner. */
static const char *without_folder(const char *text, const struct build *build, const char *name) {
    for (const char *const *kind = ARGS("asan", "plain"); *kind; kind++)
        text = replaced(text, format("%s/%s-%s/", build->folder, name, *kind), "");
    return text;
}

void run_part(struct build *build, struct finding *finding, struct conditions conditions) {
    struct command command;
    finding->scenario = NULL;
    if (!command_for_part(build, finding, conditions, &command))
        return;
    const char *records = scratch_folder();
    struct args changes = checking_environment(format("%s/log", records));
    command.cwd = scratch_folder();
    args_add_all(&changes,
                 ARGS(format(VERDICT_FOLDER "=%s", records), format("TMPDIR=%s", command.cwd)));
    if (!*finding->scenarios) /* the fetcher's lookup threads would mislead our leak finder */
        args_add(&changes, "EXERCISE_FIND_LEAKS=1");
    args_add_all(&changes, command.env);
    command.env = changes.items;

    struct process *run;
    struct evidence evidence = {.verdict_folder = records, .paths = build->answer.paths};
    evidence.ending = run_within_limits(command, limits_for(finding, conditions), &run);
    if (*finding->scenarios && run->exit_code == EXIT_USAGE)
        refuse("the lab's list of scenarios is wrong: %s", run->err.data);
    evidence.run = run;
    /* An exit code of 0 is no proof of a pass, since the learner's code can call exit too. */
    evidence.reached_end =
        evidence.ending == ENDED && run->exit_code == 0 &&
        (*finding->scenarios || file_exists(format("%s/" VERDICT_PASSED, records)));
    read_logs(records, *finding->program, &evidence);
    read_streams(conditions, &evidence);
    diagnose(finding, &evidence);
    finding->why = without_folder(finding->why, build, finding->program);
    finding->sanitizer = conditions.sanitizer;
    finding->took = run->ended - run->started;
    if (strstr(run->err.data, "FATAL: ThreadSanitizer")) /* it could not start */
        finding->result = SKIPPED;

    process_forget_output(run);
    remove_tree(command.cwd);
    remove_tree(records);
    if (is_failure(finding))
        machine_require_room();
}
