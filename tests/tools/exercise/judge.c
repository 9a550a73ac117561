/* The answer is someone else's code, so the compiler and each part run under limits on time and
 * output. They guard against accidents. Only a container guards against malice. */
#include "judge.h"

#include "strays.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MIB = 1024 * 1024, COMPILE_SECONDS = 60, PART_SECONDS = 10, SHOWN_MAX = 3000 };

static struct report list_parts(const struct exercise *exercise) {
    const char *starter = format(RECIPES "/starter_%s", exercise->id);
    struct process *run = process_run((struct command){.program = starter, .is_tool = true});
    if (run->exit_code != 0)
        refuse("the check for %s is not built; build the target `exercise`", exercise->id);
    struct args lines = lines_of(run->out.data);
    struct report report = {.exercise = exercise, .warnings = "", .count = lines.count / 6};
    report.findings = lasting(report.count * sizeof *report.findings);
    for (size_t i = 0; i < report.count; i++) {
        const char **field = lines.items + 6 * i;
        report.findings[i] = (struct finding){field[0],
                                              field[2],
                                              field[3],
                                              field[4],
                                              .threads = *field[5] == '1',
                                              .points = (int)strtol(field[1], NULL, 10),
                                              .why = ""};
        report.points += report.findings[i].points;
    }
    return report;
}

/* The start of what it printed, less the sanitizer's map of memory. */
static const char *excerpt(const struct buffer *output) {
    const char *text = buffer_text(output), *map = strstr(text, "Shadow bytes around");
    size_t size = map ? (size_t)(map - text) : strlen(text);
    text = format("%.*s%s", size > SHOWN_MAX ? SHOWN_MAX : (int)size, text,
                  size > SHOWN_MAX ? "\n[...]" : "");
    return lines_joined(lines_of(text), "");
}

/* Returns false if it had to be killed. */
static bool run_within(struct command command, double seconds, struct process **run) {
    command.is_tool = true;
    strays_prepare();
    *run = process_start(command);
    bool ended = process_wait_at_most(*run, seconds);
    strays_end((*run)->pid);
    return ended;
}

/* ---- Compiling ---- */

/* The copy is compiled away from the learner's folder, so the header is always the original. */
static const char *copy_answer(const char *path, const char *copy) {
    struct stat info;
    if (lstat(path, &info) < 0 || access(path, R_OK) < 0)
        return format("%s: %s\n", path, strerror(errno));
    if (!S_ISREG(info.st_mode) || info.st_size > MIB)
        return format("%s: not a regular file of at most 1 MiB\n", path);
    const char *text = file_text(path);
    if (strlen(text) < (size_t)info.st_size)
        return format("%s: it holds NUL bytes, as UTF-16 does; save it as UTF-8 text\n", path);
    text += starts_with(text, "\xef\xbb\xbf") ? 3 : 0;
    const char *name = replaced(replaced(path, "\\", "\\\\"), "\"", "\\\"");
    text = format("#line 1 \"%s\"\n%s\n", replaced(replaced(name, "\n", "?"), "\r", "?"), text);
    file_write(copy, text, strlen(text));
    return NULL;
}

/* Returns NULL, or the obstacle. */
static const char *compile(struct report *report, const char *path, const char *folder,
                           enum checker checker) {
    const char *copy = format("%s/answer.c", folder), *includes = format("%s/answer.d", folder);
    const char *obstacle = copy_answer(path, copy);
    if (obstacle)
        return obstacle;
    struct args recipe = lines_of(file_text(
        format(RECIPES "/%s%s.txt", report->exercise->id, checker == WITH_TSAN ? "_tsan" : "")));
    struct args args = words_of(checker == WITH_SANITIZERS ? SANITIZERS : "");
    args_add_all(&args,
                 ARGS(copy, "-o", format("%s/check%d", folder, checker), "-MMD", "-MF", includes));
    args_add_all(&args, recipe.items + 1);
    struct command command = {.program = recipe.items[0],
                              .args = args.items,
                              .env = ARGS("LC_ALL=C", format("TMPDIR=%s", folder)),
                              .max_file_size = 64L * MIB};
    struct process *run;
    if (!run_within(command, scaled(COMPILE_SECONDS), &run))
        return "The compiler did not finish.\n";
    const char *said = excerpt(&run->err);
    process_forget_output(run);
    if (file_exists(includes) &&
        strstr(file_text(includes), format("answers/%s", exercise_source(report->exercise))))
        return "It includes the solution.\n";
    if (run->exit_code != 0)
        return format("It does not compile.\n%s", said);
    report->warnings = said;
    return NULL;
}

/* ---- Running ---- */

static const char *explain(const struct finding *finding, const struct process *run, bool ended) {
    const char *out = replaced(excerpt(&run->out), "FAIL\n", ""), *err = excerpt(&run->err);
    const char *seen = "an exit before the check was over", *cause = finding->cause;
    if (!ended) {
        seen = "a hang (on a slow machine, raise HARNESS_TIME_SCALE)";
    } else if (run->signal == SIGXFSZ) {
        return "  saw:          a flood of output: over 1 MiB\n";
    } else if (strstr(run->out.data, "  expected:  ")) {
        return format("%s%s", err, out);
    } else if (strstr(err, "LeakSanitizer") || strstr(err, " lost in loss record")) {
        seen = "memory that was never freed";
        cause = "some way out misses a free; the report shows where the memory came from";
    } else if (strstr(err, "Sanitizer") || strstr(err, "runtime error") || strstr(err, "== ")) {
        seen = "the error reported below";
        cause = finding->crash_cause;
    } else if (run->signal) {
        seen = format("a crash: %s", strsignal(run->signal));
        cause = finding->crash_cause;
    } else {
        cause = "the code calls exit";
    }
    return format(
        "  expected:     this part to finish\n  saw:          %s\n  likely cause: %s\n%s%s", seen,
        cause, out, err);
}

static double part_seconds = PART_SECONDS;

static void run_part(struct finding *finding, const char *folder, enum checker checker) {
    char *scratch = format("%s/run-XXXXXX", folder);
    must(mkdtemp(scratch) != NULL, "mkdtemp");
    const char *verdict = format("%s.passed", scratch);
    struct args words = {0};
    if (checker == WITH_VALGRIND)
        args_add_all(&words, ARGS("valgrind", "--quiet", "--trace-children=yes", "--vgdb=no",
                                  "--leak-check=full", "--show-leak-kinds=definite,indirect"));
    args_add_all(&words, ARGS(format("%s/check%d", folder, checker), finding->name));
    struct command command = {
        .program = words.items[0],
        .args = words.items + 1,
        .env = ARGS(format("EXERCISE_VERDICT=%s", verdict), format("TMPDIR=%s", scratch),
                    "ASAN_OPTIONS=hard_rss_limit_mb=1024",
                    "TSAN_OPTIONS=halt_on_error=1:atexit_sleep_ms=0", "HARNESS_VALGRIND"),
        .cwd = scratch,
        .max_file_size = MIB};
    struct process *run;
    bool ended =
        run_within(command, scaled(part_seconds) * (checker == WITH_VALGRIND ? 10 : 1), &run);
    finding->passed = ended && run->exit_code == 0 && file_exists(verdict) &&
                      (checker != WITH_VALGRIND || !strstr(run->err.data, "=="));
    if (!finding->passed)
        finding->why = explain(finding, run, ended);
    process_forget_output(run);
}

/* A part with no points is one that the starter passes. To break it is to lose the rest. */
static void add_up(struct report *report) {
    bool is_sound = true;
    report->passed = true;
    for (size_t i = 0; i < report->count; i++) {
        is_sound &= report->findings[i].passed || report->findings[i].points > 0;
        report->passed &= report->findings[i].passed;
    }
    for (struct finding *each = report->findings; each < report->findings + report->count; each++) {
        each->score = is_sound && each->passed ? each->points : 0;
        report->score += each->score;
        if (each->passed && each->score < each->points)
            each->why = "No points, because a part that the starter passes now fails.\n";
    }
}

static struct report judge_some(const struct exercise *exercise, const char *path,
                                enum checker checker, const char *name) {
    struct report report = list_parts(exercise);
    const char *folder = temp_folder("answer");
    report.obstacle = compile(&report, path, folder, checker);
    bool has_tsan = file_exists(format(RECIPES "/%s_tsan.txt", exercise->id)), is_built = false;
    for (size_t i = 0; i < report.count && !report.obstacle; i++) {
        struct finding *finding = &report.findings[i];
        if (name && strcmp(name, finding->name) != 0) {
            finding->passed = true;
            continue;
        }
        run_part(finding, folder, checker);
        if (!finding->passed || !finding->threads || !has_tsan || checker != WITH_SANITIZERS)
            continue;
        if (!is_built)
            report.obstacle = compile(&report, path, folder, WITH_TSAN);
        is_built = true;
        run_part(finding, folder, WITH_TSAN);
    }
    remove_tree(folder);
    add_up(&report);
    return report;
}

struct report judge(const struct exercise *exercise, const char *path, enum checker checker) {
    return judge_some(exercise, path, checker, NULL);
}

struct report judge_part(const struct exercise *exercise, const char *path, const char *name,
                         double seconds) {
    part_seconds = seconds > 0 ? seconds : PART_SECONDS;
    return judge_some(exercise, path, WITH_SANITIZERS, name);
}
