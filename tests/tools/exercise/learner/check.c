/* `exercise check`: shows what passed, and explains the first failure within one small screen. */
#include "learner.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SCREEN_LINES = 19, WARNINGS_MAX = 2, PASSES_MAX = 6, PRINTED_MAX = 4 };

void require_files(const struct study_request *request) {
    struct args paths = answer_paths(request->exercise, request->work);
    for (size_t i = 0; i < paths.count; i++) {
        if (!file_exists(paths.items[i]))
            refuse("there is no %s; %s writes it", paths.items[i],
                   suggestion(request, "start", NULL));
    }
    if (request->valgrind &&
        (!find_on_path("valgrind") || (is_instrumented() && !valgrind_is_on())))
        refuse("--valgrind needs Valgrind to be installed, and a build without IOLOOP_SANITIZE");
}

struct plan plan_for(const struct study_request *request) {
    const struct exercise *exercise = request->exercise;
    require_files(request);
    const char *word = request->words[0];
    struct plan plan = {.keep_going = request->all, .valgrind = request->valgrind};
    plan.step = word ? step_named(exercise, word) : 0;
    if (!word || plan.step > 0) {
        plan.skipped = steps_skipped(exercise, request->work) & ~STEP_BIT(plan.step);
        return plan;
    }
    struct report parts = list_parts(exercise);
    const char *names = "";
    for (size_t i = 0; i < parts.count; i++)
        names = format("%s %s", names, parts.findings[i].name);
    if (!part_named(&parts, word))
        refuse("%s has no part %s; it has:%s", exercise->id, escaped(word, strlen(word)), names);
    plan.part = word;
    return plan;
}

/* ---- Steps ---- */

/* A step's result is the worst of its parts'. */
static enum result result_of_step(const struct report *report, int step) {
    enum result result = SKIPPED;
    for (const struct finding *each = report->findings; each < report->findings + report->count;
         each++) {
        if (each->step != step)
            continue;
        if (is_failure(each))
            return FAILED;
        if (each->result == NOT_RUN || result == SKIPPED ||
            (each->result == PASSED && result == PASSED_OVER))
            result = each->result;
    }
    return result;
}

/* Counts from step 1 up to the first that failed or was not reached. */
static int count_steps_passed(const struct report *report, bool with_skipped) {
    int steps = 0;
    for (int step = 1; step <= step_count(report->exercise); step++) {
        enum result result = result_of_step(report, step);
        if (result == FAILED || result == NOT_RUN)
            break;
        steps += with_skipped || result != PASSED_OVER;
    }
    return steps;
}

/* ---- The lines on the screen ---- */

static const char *row(enum result result, const char *name, const char *about) {
    static const char *const marks[] = {
        [PASSED] = "ok", [SLIPPED] = "slip", [FAILED] = "FAIL",
        [HUNG] = "FAIL", [SKIPPED] = "skip", [PASSED_OVER] = "skip"};
    return format("%-4s  %s: %s", marks[result], name, about);
}

/* One for each step or part that was run. `*failing` becomes the number of the first that failed.
 */
static struct args rows_of(const struct report *report, bool by_step, size_t *failing) {
    size_t count = by_step ? (size_t)step_count(report->exercise) : report->count;
    struct args rows = {arena_alloc((count + 1) * sizeof *rows.items), 0, count + 1};
    *failing = count;
    for (size_t i = 0; i < count; i++) {
        const struct finding *part = by_step ? NULL : &report->findings[i];
        int step = (int)i + 1;
        enum result result = part ? part->result : result_of_step(report, step);
        if (result == NOT_RUN)
            continue;
        if ((result == FAILED || result == HUNG || result == SLIPPED) && *failing == count)
            *failing = rows.count;
        args_add(&rows,
                 part ? row(result, part->name, part->about)
                      : row(result, format("step %d", step), step_title(report->exercise, step)));
    }
    return rows;
}

static struct args first_lines(const char *text, size_t most) {
    struct args lines = lines_of(text);
    return lines_between(lines, 0, lines.count < most ? lines.count : most);
}

static void add_warnings(struct args *screen, const char *warnings, bool in_full) {
    size_t count = lines_of(warnings).count, most = in_full || count <= WARNINGS_MAX ? count : 1;
    args_add_all(screen, first_lines(warnings, most).items);
    if (count > most)
        args_add(screen, format("(and %zu more warnings)", count - most));
}

static void add_rows(struct args *screen, struct args rows, size_t from, size_t to, size_t most) {
    if (to - from <= most) {
        args_add_all(screen, lines_between(rows, from, to).items);
        return;
    }
    const char *marks = "", *mark = "";
    for (size_t i = from; i < to; i++) {
        const char *name = rows.items[i] + strlen("FAIL  "), *last = mark;
        mark = format("%.6s", rows.items[i]);
        marks = format("%s%s%.*s", marks,
                       strcmp(mark, last) == 0 ? ", " : format("%s%s", i > from ? "; " : "", mark),
                       (int)strcspn(name, ":"), name);
    }
    args_add(screen, marks);
}

/* The explanation, and then the last lines that the learner's code printed, in `room` lines. */
static void add_explanation(struct args *screen, const struct finding *failure, size_t room) {
    room = failure->explored ? room + lines_of(failure->why).count : room; /* never cut an order */
    struct args why = first_lines(failure->why, room), printed = lines_of(failure->printed);
    args_add_all(screen, why.items);
    size_t most = room - why.count < PRINTED_MAX ? room - why.count : PRINTED_MAX;
    size_t first = printed.count > most ? printed.count - most : 0;
    for (size_t i = first; i < printed.count; i++)
        args_add(screen,
                 format("  %-14s%.200s", i == first ? "it printed:" : "", printed.items[i]));
}

/* A learner who has just finished a step has not read the next one yet, and needs no hint. */
static const char *ways_on(const struct study_request *request, const struct finding *failure) {
    const char *id = request->exercise->id;
    if (request->exercise->is_lab && !request->words[0] &&
        failure->step > current_step(request->exercise, request->work))
        return format("Step %d is done. Read step %d with %s.", failure->step - 1, failure->step,
                      suggestion(request, "task", NULL));
    return format("For help: %s. Also try `task %s`, `debug %s` and `check %s %s`.",
                  suggestion(request, "hint", NULL), id, id, id, failure->name);
}

static const char *summary(const struct study_request *request, const struct report *report) {
    const struct exercise *exercise = report->exercise;
    const char *verdict = report->passed ? "passed" : "not yet";
    if (request->words[0])
        return format("%s %s %s %s", exercise->id,
                      step_named(exercise, request->words[0]) ? "step" : "part", request->words[0],
                      verdict);
    const char *text = format("%s %s", exercise->id, verdict), *separator = ": ";
    if (exercise->is_lab && !report->build_error) {
        text = format("%s: %d of %d steps", text, count_steps_passed(report, false),
                      step_count(exercise));
        separator = ", ";
    }
    if (report->is_complete || report->build_error)
        return format("%s%s%d of %d points%s%s", text, separator, report->score, report->points,
                      report->penalty ? ". " : "", describe_slips(report));
    return exercise->is_lab
               ? text
               : format("%s: it stopped here; --all runs every part and gives a score", text);
}

static void add_skips(struct args *screen, const struct report *report) {
    for (size_t i = 0; i < report->count; i++) {
        const struct finding *part = &report->findings[i];
        if (part->result == SKIPPED) {
            args_add(screen,
                     format("This machine cannot run the part %s:%s", part->name,
                            replaced(replaced(part->why, "  not run:     ", ""), "\n", "")));
            return;
        }
    }
}

static void show(const struct study_request *request, const struct report *report,
                 struct plan plan) {
    const struct finding *failure = first_failure(report);
    bool by_step = report->exercise->is_lab && !request->words[0];
    bool in_full = plan.part || plan.keep_going;
    struct args top = {0}, bottom = {0};
    size_t failing;
    struct args rows = rows_of(report, by_step, &failing);
    add_warnings(&top, report->warnings, in_full || !failure);
    if (!failure) {
        args_add_all(&top, rows.items);
    } else {
        add_rows(&top, rows, 0, failing, in_full ? rows.count : PASSES_MAX);
        args_add(&top, rows.items[failing]);
        add_rows(&bottom, rows, failing + 1, rows.count, in_full ? rows.count : 1);
    }
    if (failure && by_step)
        args_add(&top, format("  part:         %s: %s", failure->name, failure->about));
    add_skips(&bottom, report);
    args_add_all(&bottom, lines_of(report->caveat).items);
    if (failure && is_step_lost(report, failure->step) && plan.keep_going)
        args_add(&bottom, "A step earns no points if the code dies or loses data in it.");
    if (failure && by_step && has_step(optional_steps(report->exercise), failure->step))
        args_add(&bottom, format("Step %d is optional. %s passes over it.", failure->step,
                                 suggestion(request, "skip", format("%d", failure->step))));
    if (failure && !plan.part)
        args_add(&bottom, ways_on(request, failure));
    args_add(&bottom, summary(request, report));

    if (failure && plan.part)
        args_add_all(
            &top,
            lines_of(format("%s%s%s", failure->why, failure->printed, failure->details)).items);
    else if (failure)
        add_explanation(&top, failure,
                        in_full ? SCREEN_LINES : SCREEN_LINES - top.count - bottom.count);
    else if (plan.part)
        args_add_all(&top, lines_of(part_named(report, plan.part)->printed).items);
    printf("%s%s", lines_joined(top, ""), lines_joined(bottom, ""));
}

/* answers/explanation.md, or else the text of the comment that opens the solution. */
static const char *lesson_of(const struct exercise *exercise) {
    const char *path = exercise_file(exercise, "answers/explanation.md");
    if (file_exists(path))
        return file_text(path);
    path = exercise_file(exercise, format("answers/%s", exercise->files.items[0]));
    const char *code = lines_joined(lines_of(file_text(path)), ""), *end = strstr(code, " */");
    if (!starts_with(code, "/* ") || !end)
        return "";
    const char *text = format("%.*s\n", (int)(end - code), code) + strlen("/* ");
    return replaced(replaced(text, "\n * ", "\n"), "\n *\n", "\n\n");
}

static void congratulate(const struct study_request *request) {
    if (has_solution(request->exercise) && !request->exercise->is_lab)
        printf("\n%s", lesson_of(request->exercise));
    if (recipe_value(request->exercise, "program"))
        printf("%s runs %s on your code.\n", suggestion(request, "run", "ARGUMENTS"),
               recipe_value(request->exercise, "program"));
}

static int check_once(const struct study_request *request) {
    const struct exercise *exercise = request->exercise;
    struct plan plan = plan_for(request);
    const char *text = answer_text(exercise, request->work);
    struct args paths = answer_paths(exercise, request->work);
    struct report report = check_answer(exercise, paths, plan);
    for (size_t i = 0; i < paths.count && !report.passed; i++) {
        const char *warning = find_false_backslash(paths.items[i], text_or_empty(paths.items[i]));
        if (warning)
            printf("%s.\n", warning);
    }
    if (report.build_error) {
        printf("%s%s\n", report.build_error, summary(request, &report));
        return EXIT_FAILURE;
    }
    show(request, &report, plan);
    if (report.passed && has_step(steps_skipped(exercise, request->work), plan.step))
        record_steps_skipped(exercise, request->work, plan.skipped);
    if (!request->words[0] && !request->valgrind) {
        record_check(exercise, request->work, text, report.passed,
                     count_steps_passed(&report, true));
        if (report.passed)
            congratulate(request);
    }
    return report.passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* ---- --watch ---- */

static volatile sig_atomic_t is_interrupted;

static void on_signal(int number) {
    is_interrupted = number;
}

/* A hash of the files' bytes. It is 0 while one is missing, as it may be during a save. */
static uint64_t fingerprint(struct args paths) {
    uint64_t hash = 1;
    for (size_t i = 0; i < paths.count; i++) {
        struct stat info;
        bool is_file = stat(paths.items[i], &info) == 0 && S_ISREG(info.st_mode);
        FILE *file = is_file ? fopen(paths.items[i], "r") : NULL;
        if (!file)
            return 0;
        for (int byte; (byte = getc(file)) != EOF;)
            hash = hash * 1000003 + (unsigned)byte;
        fclose(file);
        hash = hash * 1000003 + (uint64_t)info.st_mtime; /* a save with no change counts too */
    }
    return hash;
}

/* Each check has a process of its own, so that no memory piles up. */
static void check_in_child(const struct study_request *request) {
    printf("%s", wants_colour() ? "\033[H\033[2J" : "");
    fflush(stdout);
    pid_t child = fork();
    must(child >= 0, "fork");
    if (child == 0)
        exit(check_once(request));
    int status;
    while (waitpid(child, &status, 0) < 0) /* a signal has ended the wait */
        kill(child, SIGTERM);
    if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_USAGE)
        exit(EXIT_USAGE);
    printf("%s", is_interrupted ? "" : "Waiting for your next save. Ctrl-C ends this.\n\n");
    fflush(stdout);
}

int study_check(const struct study_request *request) {
    if (!request->watch)
        return check_once(request);
    const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaction(signals[i], &(struct sigaction){.sa_handler = on_signal}, NULL);
    struct args paths = answer_paths(request->exercise, request->work);
    uint64_t checked = fingerprint(paths);
    check_in_child(request);
    for (uint64_t before = checked; !is_interrupted; usleep(100000)) {
        uint64_t seen = fingerprint(paths);
        if (seen != 0 && seen == before && seen != checked) { /* changed, and then settled */
            checked = seen;
            check_in_child(request);
        }
        before = seen;
    }
    return EXIT_SUCCESS;
}
