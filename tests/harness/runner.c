/* The scenario runner: reads its command line, chooses the trials and runs them. A single trial
 * runs in this process. For several, the runner starts a copy of itself for each, so that one
 * failure, which is an exit, leaves the others alone. */
#include "trial.h"

#include "expect.h"
#include "files.h"
#include "valgrind.h"
#include "watchdog.h"

#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { EXIT_USAGE = 2, DEFAULT_JOBS = 6, JOBS_MAX = 64 };

static struct {
    const char *self, *program;
    char **names; /* of scenarios and groups; ends with NULL */
    int stage, jobs;
    bool list, full, only_mini, only_reference, on_library;
    enum table_style table;
} settings = {.jobs = DEFAULT_JOBS};

static const struct trial *current;

/* ---- The command line ---- */

static _Noreturn void refuse(const char *problem) {
    fprintf(stderr, "%s: %s; see --help\n", settings.self, problem);
    exit(EXIT_USAGE);
}

static _Noreturn void print_help(void) {
    printf("Usage: %s [OPTION]... [SCENARIO or GROUP]...\n"
           "Run scenarios on a stage's program: by default all of them, on every stage.\n\n"
           "  --stage N        only stage N, from 1 to 5\n"
           "  --mini           only each stage's mini.c\n"
           "  --on-library     only each stage's mini.c, built on the library\n"
           "  --reference      only each stage's reference program\n"
           "  --program PATH   test this program as stage N, in place of the project's\n"
           "  --list           list the scenarios and run none\n"
           "  --table          print a table of scenarios and stages from the run\n"
           "  --markdown       print that table in Markdown\n"
           "  --full           include the slow scenarios\n"
           "  --valgrind       run the program under Valgrind, as HARNESS_VALGRIND=1 does\n"
           "  --jobs N         how many to run at once (%d)\n"
           "  --help           print this\n\n"
           "HARNESS_TIME_SCALE=3 makes every watchdog three times as long.\n"
           "Exit code: 0 passed, 1 failed, 2 usage, 77 everything was skipped.\n",
           settings.self, DEFAULT_JOBS);
    exit(EXIT_SUCCESS);
}

static int read_number(const char *option, const char *text, int high) {
    char *end;
    long number = strtol(text, &end, 10);
    if (*end != '\0' || number < 1 || number > high)
        refuse(format("%s takes a number from 1 to %d", option, high));
    return (int)number;
}

static const char *read_program(const char *path) {
    char *full = arena_alloc(PATH_MAX);
    struct stat status;
    if (!realpath(path, full) || stat(full, &status) < 0 || access(full, X_OK) < 0)
        refuse(format("--program %s: %s", path, strerror(errno)));
    if (!S_ISREG(status.st_mode))
        refuse(format("--program %s: not a file", path));
    return full;
}

static enum table_style plain_or_colour(void) {
    return wants_colour() ? COLOUR_TABLE : PLAIN_TABLE;
}

static void read_command_line(int argc, char **argv) {
    static const struct option options[] = {{"stage", required_argument, NULL, 's'},
                                            {"program", required_argument, NULL, 'p'},
                                            {"jobs", required_argument, NULL, 'j'},
                                            {"list", no_argument, NULL, 'l'},
                                            {"table", no_argument, NULL, 't'},
                                            {"markdown", no_argument, NULL, 'm'},
                                            {"full", no_argument, NULL, 'f'},
                                            {"valgrind", no_argument, NULL, 'v'},
                                            {"mini", no_argument, NULL, 'n'},
                                            {"reference", no_argument, NULL, 'r'},
                                            {"on-library", no_argument, NULL, 'o'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    settings.self = argv[0];
    for (int found; (found = getopt_long(argc, argv, "hj:", options, NULL)) != -1;) {
        if (found == 's')
            settings.stage = read_number("--stage", optarg, STAGE_COUNT);
        else if (found == 'p')
            settings.program = read_program(optarg);
        else if (found == 'j')
            settings.jobs = read_number("--jobs", optarg, JOBS_MAX);
        else if (found == 'l')
            settings.list = true;
        else if (found == 't' || found == 'm')
            settings.table = found == 'm' ? MARKDOWN_TABLE : plain_or_colour();
        else if (found == 'n')
            settings.only_mini = true;
        else if (found == 'o')
            settings.only_mini = settings.on_library = true;
        else if (found == 'r')
            settings.only_reference = true;
        else if (found == 'f')
            settings.full = true;
        else if (found == 'v')
            setenv("HARNESS_VALGRIND", "1", true);
        else if (found == 'h')
            print_help();
        else
            exit(EXIT_USAGE); /* getopt_long has said why */
    }
    settings.names = argv + optind;
    if (settings.program && !settings.stage)
        refuse("--program needs --stage, to know what to expect of it");
    if (settings.only_mini && settings.only_reference)
        refuse("give only one of --mini, --on-library and --reference");
    if (settings.program && !settings.only_mini)
        settings.only_reference = true;
}

/* ---- Choosing the trials ---- */

static bool is_named(const char *name) {
    for (char **each = settings.names; *each; each++) {
        if (strcmp(*each, name) == 0)
            return true;
    }
    return false;
}

static bool is_known(const struct scenario_group *group, const char *name) {
    for (; group->name; group++) {
        for (const struct scenario *scenario = group->scenarios; scenario->name; scenario++) {
            if (strcmp(group->name, name) == 0 || strcmp(scenario->name, name) == 0)
                return true;
        }
    }
    return false;
}

static bool is_chosen(const struct trial *trial) {
    const struct scenario *scenario = trial->scenario;
    bool stage_fits = settings.stage ? trial->stage == settings.stage
                                     : strchr(HARNESS_STAGES, '0' + trial->stage) != NULL;
    bool in_group = !settings.names[0] || is_named(trial->group->name);
    bool kind_fits = trial->is_mini ? !settings.only_reference : !settings.only_mini;
    if (trial->on_library && trial->stage == 1) /* it has no loop */
        return false;
    return stage_fits && kind_fits && declared_outcome(trial) &&
           (is_named(scenario->name) || (in_group && (settings.full || !scenario->is_slow)));
}

/* Fills `trials`, unless it is NULL, and returns how many there are. */
static size_t choose(const struct scenario_group *group, struct trial *trials) {
    size_t count = 0;
    for (; group->name; group++) {
        for (const struct scenario *scenario = group->scenarios; scenario->name; scenario++) {
            for (int i = 0; i < 2 * STAGE_COUNT; i++) { /* the references, and then the minis */
                struct trial trial = {
                    group, scenario, i % STAGE_COUNT + 1, i >= STAGE_COUNT, settings.on_library,
                    NULL};
                if (trials && is_chosen(&trial))
                    trials[count] = trial;
                count += is_chosen(&trial);
            }
        }
    }
    return count;
}

/* add_scenario_tests reads this list: a name is the first word of an indented line. */
static void list(const struct trial *trials, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || trials[i].group != trials[i - 1].group)
            printf("%s\n", trials[i].group->name);
        if (i == 0 || trials[i].scenario != trials[i - 1].scenario)
            printf("  %-23s %s\n", trials[i].scenario->name, trials[i].scenario->about);
    }
}

/* ---- One trial ---- */

const char *stage_program(int stage) {
    static const char *const names[STAGE_COUNT] = {"stage1_blocking", "stage2_selector",
                                                   "stage3_ioloop", "stage4_periodic",
                                                   "stage5_autoreload"};
    return bin_path(names[stage - 1]);
}

const char *tested_program(void) {
    if (settings.program)
        return settings.program;
    const char *name = current->scenario->program;
    if (!name && current->is_mini)
        name = format("mini%d", current->stage);
    if (current->on_library)
        name = format("%s_on_library", name);
    return name ? bin_path(name) : stage_program(current->stage);
}

int tested_stage(void) {
    return current->stage;
}

bool tested_is_mini(void) {
    return current->is_mini;
}

bool is_declared(const char *outcome) {
    return strcmp(declared_outcome(current), outcome) == 0;
}

/* The command that runs just this trial. */
static struct command command_for(const struct trial *trial) {
    struct args args = {0};
    args_add_all(&args, ARGS("--stage", format("%d", trial->stage)));
    if (settings.program)
        args_add_all(&args, ARGS("--program", settings.program));
    if (trial->on_library)
        args_add(&args, "--on-library");
    else if (trial->scenario->mini[trial->stage - 1])
        args_add(&args, trial->is_mini ? "--mini" : "--reference");
    if (valgrind_is_on())
        args_add(&args, "--valgrind");
    args_add(&args, trial->scenario->name);
    return (struct command){.program = settings.self, .args = args.items, .is_tool = true};
}

static int run_here(const struct trial *trial) {
    const struct scenario *scenario = trial->scenario;
    const char *kind = trial->on_library ? " on the library" : trial->is_mini ? " mini.c" : "";
    const char *title = format("stage %d%s  %s", trial->stage, kind, scenario->name);
    expect_set_title(title);
    expect_set_rerun(command_as_typed(command_for(trial)));
    current = trial;
    const char *outcome = scenario->run();
    expect_text(format("the outcome (%s)", scenario->about), outcome, declared_outcome(trial),
                scenario->cause);
    printf("ok    %s%s\n", title, is_declared(OK) ? "" : format(": %s", outcome));
    return EXIT_SUCCESS;
}

/* ---- Several trials ---- */

static void report(const struct trial *trial) {
    const struct process *process = trial->process;
    bool passed = process->exit_code == EXIT_SUCCESS, skipped = process->exit_code == EXIT_SKIP;
    if (settings.table && (passed || skipped))
        return;
    FILE *stream = settings.table ? stderr : stdout;
    if (process->signal)
        fprintf(stream, "FAIL  %s: died by signal %d\n", process->command_line, process->signal);
    fprintf(stream, "%s%s", buffer_text(&process->out), buffer_text(&process->err));
    fflush(stream);
}

/* Keeps --jobs of them going, and reports them in order. Each has watchdogs of its own. */
static void run_copies(struct trial *trials, size_t count) {
    for (size_t started = 0, reported = 0; reported < count; sleep_seconds(0.002)) {
        int running = 0;
        for (size_t i = reported; i < started; i++)
            running += process_is_running(trials[i].process);
        for (; running < settings.jobs && started < count; running++, started++)
            trials[started].process = process_start(command_for(&trials[started]));
        while (reported < started && !process_is_running(trials[reported].process))
            report(&trials[reported++]);
    }
}

static int sum_up(const struct trial *trials, size_t count) {
    size_t passed = 0, skipped = 0;
    for (size_t i = 0; i < count; i++) {
        passed += trials[i].process->exit_code == EXIT_SUCCESS;
        skipped += trials[i].process->exit_code == EXIT_SKIP;
    }
    size_t failed = count - passed - skipped;
    if (settings.table != MARKDOWN_TABLE)
        printf("\n%zu as declared, %zu failed, %zu skipped\n", passed, failed, skipped);
    return failed ? EXIT_FAILURE : passed ? EXIT_SUCCESS : EXIT_SKIP;
}

int run_scenarios(int argc, char **argv, const struct scenario_group *groups) {
    read_command_line(argc, argv);
    for (char **name = settings.names; *name; name++) {
        if (!is_known(groups, *name))
            refuse(format("there is no scenario or group '%s' (--list names them)", *name));
    }
    struct trial *trials = arena_alloc(choose(groups, NULL) * sizeof *trials);
    size_t count = choose(groups, trials);
    if (settings.list) {
        list(trials, count);
        return EXIT_SUCCESS;
    }
    if (count == 0)
        refuse("none of those scenarios is for that stage");
    if (count == 1 && !settings.table)
        return run_here(trials);
    run_copies(trials, count);
    if (settings.table)
        print_table(trials, count, settings.table);
    return sum_up(trials, count);
}
