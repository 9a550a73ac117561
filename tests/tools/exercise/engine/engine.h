/* The engine under the learner's and the instructor's commands. It builds an answer to an exercise,
 * runs the parts of the exercise's check on it, and reports. Nothing returned is ever freed. */
#ifndef EXERCISE_ENGINE_H
#define EXERCISE_ENGINE_H

#include "kit.h"
#include "verdict.h"

#include <regex.h>
#include <stdint.h>
#include <stdio.h>

enum { EXIT_USAGE = 2, MIB = 1024 * 1024 };

/* ---- text.c: files, patterns, and text that is safe to print ---- */

const char *base_name(const char *path);

/* Adds the names in a folder, sorted, without . and .. Returns false if it cannot be read. */
bool list_folder(const char *path, struct args *names);
struct args names_starting(const char *folder, const char *start); /* some of those names */

/* Returns `path`, which may exist already. Refuses to go on if it cannot be made. */
const char *make_folder(const char *path);

void write_text_file(const char *path, const char *text);

/* A text file however it was saved: with a byte order mark or not, in UTF-16, with CRLF or with CR.
 * Returns NULL if it holds a NUL, and so is not text. */
const char *read_text(const char *path);

/* In Big5, GBK and Shift-JIS, a character can end in the byte of a backslash. If one hides the end
 * of a comment or a string in this C file, a sentence that says so. Otherwise NULL. */
const char *find_false_backslash(const char *name, const char *text);

/* `pattern` is an extended regular expression. It may match anywhere, and in either case. */
bool matches(const char *text, const char *pattern);

/* The same. `groups` gets the places of the whole match and of its first `count - 1` groups. */
bool match_groups(const char *text, const char *pattern, size_t count, regmatch_t *groups);

/* UTF-8 text stays as it is. A control character, or a byte that is not UTF-8, becomes \xNN. */
const char *printable(const char *text);
const char *printable_lines(const char *text); /* the same, but newlines stay */

const char *joined(struct args items, const char *between);

/* ---- catalogue.c: the exercises and labs that this build has ---- */

/* The folder holds README.md, hints.md, check.c and a starter for each of the learner's files.
 * Except in a student edition, it also holds answers/. A lab is an exercise that has steps. */
struct exercise {
    const char *id, *title, *folder;
    int stage;
    bool is_lab;        /* the capstone is one too */
    struct args files;  /* the names of those that the learner writes */
    struct args recipe; /* its lines */
    struct exercise *next;
};

/* The first of them. EXERCISE_INDEX names another list of IDs, for the runner's own tests. */
const struct exercise *catalogue(void);

/* Exits with a message if no exercise has this ID. */
const struct exercise *exercise_named(const char *id);

const char *exercise_file(const struct exercise *exercise, const char *name);

/* The path that each of the learner's files has in `folder`. */
struct args files_in(const struct exercise *exercise, const char *folder);

bool has_solution(const struct exercise *exercise);

/* The values that the recipe has for a key:
 *
 *     header                     a file for the learner to read
 *     replaces                   a reference file that the learner's files take the place of
 *     program                    a program that can run on the learner's code
 *     own_main                   that program's name, if the learner writes its main
 *     compiler, ar, nm           the tools
 *     flag, check_flag           options for the learner's files: always, and only in the check
 *     check_object               linked with the learner's own main, when a part runs it
 *     link_flag                  an option for linking
 *     asan_flag, tsan_flag       options for the sanitizers
 *     explore_flag               in place of check_flag, for the explorer of thread orders
 *     starter, given, leak_finder    object files
 *     NAME.object, NAME.member   what a program or "check" is linked from: always, and if needed
 */
struct args recipe_values(const struct exercise *exercise, const char *key);
const char *recipe_value(const struct exercise *exercise, const char *key); /* the first, or NULL */

/* For a wrong command, or trouble that is no fault of the learner's code. Prints "exercise: " and
 * the message, and exits with EXIT_USAGE. */
_Noreturn void refuse(const char *pattern, ...) PRINTF_LIKE(1, 2);

/* A lab's steps are numbered from 1. */
typedef uint64_t step_set; /* bit N stands for step N */
#define STEP_BIT(step) ((step) > 0 && (step) < 64 ? (step_set)1 << (step) : 0)

static inline bool has_step(step_set steps, int step) {
    return (steps & STEP_BIT(step)) != 0;
}

int step_count(const struct exercise *exercise); /* 0 unless it is a lab */
const char *step_title(const struct exercise *exercise, int step);

/* The steps whose titles end in "(optional)". */
step_set optional_steps(const struct exercise *exercise);

/* A step's section of README.md or hints.md. Step 0 is all that comes before the first step, which
 * for an exercise is the whole file. A line that is only a comment is left out. */
enum { ALL_STEPS = -1 };
const char *step_task(const struct exercise *exercise, int step);
const char *step_hints(const struct exercise *exercise, int step);

/* Reads a step's number. Returns 0 if `word` is not a number, and refuses one that is no step. */
int step_named(const struct exercise *exercise, const char *word);

/* A solution as it stands at the end of `step`, less the `skipped` steps. These marks are removed,
 * and may be nested:
 *
 *     // from step 3
 *     lines that step 3 adds
 *     // before that
 *     // lines that stand in for them until then; this half may be left out
 *     // end
 */
const char *solution_at_step(const char *text, int step, step_set skipped);

/* ---- machine.c: trouble with the machine must never count against a learner ---- */

/* Undoes any odd state that this process was started in, and exits with a message if the build has
 * been copied or moved. Call it first, with argv[0]. */
void machine_prepare(const char *invoked_as);

size_t count_cores(void); /* that this process may use */

/* Refuses to go on if the temporary folder is nearly full. Call it before blaming the learner. */
void machine_require_room(void);

/* Makes TMPDIR the first of TMPDIR, /tmp and the build folder that is fit for use, and raises the
 * limits on files. Call it before starting any process. Later calls do nothing. */
void machine_find_room(void);

/* A new, empty folder in there. */
const char *scratch_folder(void);

/* Whether each works now. They are tried once, since tracing or a limit can stop any of them. */
bool has_asan(void);
bool has_leak_sanitizer(void);
bool has_tsan(void);

/* Changes to the environment for running a learner's code: the sanitizers' options, and nothing
 * left over from the learner's shell. Reports go to `log`.PID, or if it is NULL to stderr. */
struct args checking_environment(const char *log);

/* ---- workers.c: runs jobs at once in forked processes, and uses their results in order ---- */

/* Carries a result from a worker to its parent. The same calls write it there, and read it here. */
struct channel {
    FILE *file;
    bool is_writing;
};

void transfer_bytes(struct channel channel, void *bytes, size_t size);
void transfer_text(struct channel channel, const char **text); /* the text may be NULL */

struct jobs {
    size_t count, at_once;
    void *context;
    bool (*prepare)(void *context, size_t job); /* may be NULL. False: start no more jobs */
    void (*run)(void *context, size_t job);     /* in the worker */
    void (*transfer)(void *context, size_t job, struct channel channel);
    bool (*finish)(void *context, size_t job); /* False: abandon the later jobs */
};

/* If a worker exits early, as after `refuse`, this process exits too. */
void run_jobs(const struct jobs *jobs);

/* ---- build.c: links a learner's files into the check or into a real program ---- */

#define THE_CHECK "check"

enum sanitizer { NO_SANITIZER, WITH_ASAN, WITH_TSAN, WITH_EXPLORER };

/* The files of one exercise or lab. */
struct answer {
    const struct exercise *exercise;
    struct args paths;            /* one for each of the exercise's files */
    const struct answer *earlier; /* answers to earlier labs, to use in place of the reference */
};

struct build {
    struct answer answer;
    const char *folder; /* it exists, and receives all that is made */
    bool is_for_run;    /* for `exercise run`, so nothing of the check goes into the program */

    const char *build_error; /* why the last try failed, in lines */
    struct args warnings;    /* the compiler's */
    struct args made;
};

/* Returns the path of THE_CHECK, or of one of the lab's programs. It is made once for each build.
 * Returns NULL, and sets `build_error`, if the learner's files are at fault. */
const char *build_program(struct build *build, const char *name, enum sanitizer sanitizer);

/* The check with no learner's code in it, which can be trusted to list its parts. */
const char *build_starter_check(const struct exercise *exercise);

/* Whether the program, which is one of `owner`'s, has any reference file that `lab` replaces. */
bool is_used_by(const struct exercise *lab, const struct exercise *owner, const char *program);

/* ---- run_part.c: a finding holds one part of a check, and its result ---- */

enum result {
    NOT_RUN,
    PASSED,
    SLIPPED, /* it passed, but for a slip */
    FAILED,
    HUNG,
    SKIPPED,     /* this machine cannot run it */
    PASSED_OVER, /* the learner has chosen to skip its step, which is optional */
};

struct finding {
    /* As in kit/part.h, but a text that is not given is "". */
    const char *name, *about, *cause, *crash_cause, *program, *scenarios;
    int points, step, needs_step;
    double seconds;
    bool threads, explored, no_sanitizer, is_hidden;

    enum result result;
    bool slips[SLIP_KINDS];   /* which were seen, if it SLIPPED */
    bool is_fatal;            /* the code died or lost data */
    enum sanitizer sanitizer; /* that of the run which gave the result */
    const char *scenario;     /* the one that failed, or NULL */
    bool missed_tsan;         /* it should have run under TSan too, which does not work here */
    double took;              /* seconds */
    int score;

    /* Each is lines, or "". */
    const char *why;     /* what was expected and seen, where, and the likely cause */
    const char *printed; /* what the learner's code printed */
    const char *details; /* the report of a sanitizer or of Valgrind */
};

static inline bool is_failure(const struct finding *finding) {
    return finding->result == SLIPPED || finding->result == FAILED || finding->result == HUNG;
}

/* How to run it. */
struct conditions {
    enum sanitizer sanitizer;
    bool valgrind;
    double hang_seconds; /* if it is not 0, a hang is expected, and this is the time allowed */
};

/* Builds what the part needs, and fills in the command that runs it. A part that is made of
 * scenarios runs just the finding's `scenario`, if it has one. False: it did not build. */
bool command_for_part(struct build *build, const struct finding *finding,
                      struct conditions conditions, struct command *command);

/* Fills in the finding's result, unless the answer does not build. Call it only in a worker. */
void run_part(struct build *build, struct finding *finding, struct conditions conditions);

/* ---- diagnose.c: decides how a run of a part went, and explains a failure ---- */

enum run_end {
    ENDED,    /* by itself */
    ASLEEP,   /* it used no CPU time at all for 3 tenths of the time allowed */
    SPINNING, /* it used the CPU for half of the time allowed */
    OVERDUE,  /* the time ran out */
    TOO_BIG,  /* it held over 1 GiB of memory */
};

struct evidence {
    const struct process *run;
    enum run_end ending;
    const char *verdict_folder;
    bool reached_end;    /* the part returned, or the harness found no fault */
    struct args reports; /* from sanitizers or Valgrind, one for each process */
    struct args paths;   /* the learner's files */
};

/* Sets the finding's result, scenario and texts. */
void diagnose(struct finding *finding, const struct evidence *evidence);

/* Whether a report names a line in any of these files. */
bool mentions_any_file(const char *report, struct args paths);

/* ---- report.c: whatever an answer does, it gets a report and a score ---- */

/* A leak, in however many parts, costs this share of the points earned, unless --slip gives
 * another. So does each failed part that has no points. Wrong wording costs a quarter of a share.
 * Together these slips cost at most SLIPS_MAX_PERCENT, or one share if that is more. */
enum { SLIP_PERCENT = 20, SLIPS_MAX_PERCENT = 50 };

struct report {
    const struct exercise *exercise;
    const char *build_error; /* why the answer could not be built, or NULL */
    const char *warnings;    /* the compiler's, a line each */
    const char *caveat;      /* a line on what could not be looked for on this machine, or "" */
    struct finding *findings;
    size_t count;
    int points, score; /* the score is the findings' scores less the penalty */
    int slip_percent, penalty;
    bool is_complete; /* every part was run */
    bool passed;      /* no part that was run failed, and at least one passed */
};

/* All zeros runs every part, and stops at the first failure. */
struct plan {
    /* If any of these three is given, only the parts that they choose are run. */
    int step, through_step;
    const char *part;

    step_set skipped; /* optional steps to pass over */
    bool keep_going;
    bool one_at_a_time; /* or else a part runs on each core */
    bool valgrind;
    bool with_hidden;    /* the instructor's hidden parts too; they come after the others */
    bool no_scenarios;   /* leave out the parts that run the harness */
    double hang_seconds; /* for `part`, or else for all: a hang is expected, so wait this long */
};

/* `paths` has one for each of the exercise's files. */
struct report check_answer(const struct exercise *exercise, struct args paths, struct plan plan);

/* A report in which nothing has been run. */
struct report list_parts(const struct exercise *exercise);
struct report list_all_parts(const struct exercise *exercise); /* hidden ones too */

/* Fills in such a report, as `check_answer` does. */
void run_parts(struct report *report, struct args paths, struct plan plan);

void transfer_finding(struct channel channel, struct finding *finding);

const struct finding *part_named(const struct report *report, const char *name); /* or NULL */
const struct finding *first_failure(const struct report *report);                /* or NULL */

void add_up(struct report *report);
bool is_step_lost(const struct report *report, int step); /* in it, the code died or lost data */
struct report without_hidden_parts(const struct report *report); /* a copy, added up again */
const char *describe_slips(const struct report *report);         /* a sentence, or "" */

#endif
