/* Proves that an exercise or a lab is sound:
 *
 *     exercise_proof ID                the starter fails as it is meant to, and the solution passes
 *     exercise_proof ID wrong [WORD]   the other answers in answers/ pass or fail as they should;
 *                                      with WORD, only those whose names hold it
 *     exercise_proof ID valgrind       the solution passes under Valgrind
 */
#include "engine.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* How long to wait for a hang that is expected, on top of twice the solution's time. */
#define HANG_SECONDS 0.5

static const struct exercise *exercise;
static const char *wanted_word = "";

/* ---- Answers, as the text of each of the exercise's files ---- */

static const char *in_answers(const char *name) {
    return exercise_file(exercise, format("answers/%s", name));
}

/* `name` is in answers/. It is a folder, or a file that stands for the first of the files. What it
 * lacks comes from the solution. */
static struct args read_answer(const char *name, int step, step_set skipped) {
    size_t room = exercise->files.count + 1;
    struct args texts = {arena_alloc(room * sizeof *texts.items), 0, room};
    expect_true(file_exists(in_answers(name)), format("answers/%s to exist", name), NULL);
    for (size_t i = 0; i < exercise->files.count; i++) {
        const char *file = exercise->files.items[i];
        const char *path =
            in_answers(i == 0 && ends_with(name, ".c") ? name : format("%s/%s", name, file));
        args_add(&texts, solution_at_step(file_text(file_exists(path) ? path : in_answers(file)),
                                          step, skipped));
    }
    return texts;
}

/* The @ line names one of the solution's files, another answer, or one file of another answer. */
static struct args edited_answer(const struct edit *edit) {
    const char *base = edit->file ? edit->file : ".";
    size_t changed = 0;
    for (size_t i = 0; edit->file && i < exercise->files.count; i++) {
        const char *file = exercise->files.items[i];
        if (ends_with(format("/%s", edit->file), format("/%s", file))) {
            base = format("./%.*s", (int)(strlen(edit->file) - strlen(file)), edit->file);
            changed = i;
        }
    }
    struct args texts = read_answer(base, INT_MAX, 0);
    texts.items[changed] = edit_apply(edit, texts.items[changed]);
    return texts;
}

static struct report check_compiling(struct args paths, struct plan plan) {
    plan.with_hidden = true;
    struct report report = check_answer(exercise, paths, plan);
    expect_set_context(NULL);
    if (report.build_error)
        expect_failed("it to compile", report.build_error, NULL);
    return report;
}

static struct report try_answer(struct args texts, struct plan plan) {
    struct args paths = files_in(exercise, scratch_folder());
    for (size_t i = 0; i < paths.count; i++)
        write_text_file(paths.items[i], texts.items[i]);
    return check_compiling(paths, plan);
}

static const char *account_of(const struct finding *part) {
    return format("\n%s%s%s", part->why, part->printed, part->details);
}

/* Every part that was run passed, apart from the one named. */
static void expect_passes(const struct report *report, const char *except) {
    for (const struct finding *part = report->findings; part < report->findings + report->count;
         part++) {
        if (part->result == SKIPPED)
            printf("skip  %s\n%s", part->name, part->why);
        if (is_failure(part) && strcmp(part->name, except) != 0)
            expect_failed(format("it to pass %s: %s", part->name, part->about), account_of(part),
                          NULL);
    }
}

/* ---- The task, the starter and the solution ---- */

static void prove_shape(void) {
    expect_case("the task, the hints and the list of parts");
    struct report parts = list_parts(exercise);
    int steps = step_count(exercise);
    if (!exercise->is_lab)
        expect_number("the points", parts.points, 10, NULL);
    expect_true(!exercise->is_lab || steps > 0, "README.md to have `## Step N: Title` lines", NULL);
    size_t next = 0;
    for (int step = steps > 0; step <= steps; step++) {
        int points = 0;
        for (; next < parts.count && parts.findings[next].step == step; next++)
            points += parts.findings[next].points;
        expect_true(points > 0, format("step %d to have parts with points, in order", step), NULL);
        expect_number(format("the number of hints for step %d", step),
                      occurrences(step_hints(exercise, step), "## Hint "), 3, NULL);
        expect_true(step == 0 ||
                        starts_with(step_task(exercise, step), format("## Step %d: ", step)),
                    "the steps to be numbered in order", NULL);
    }
    expect_true(next == parts.count, "every part to belong to a step", NULL);
}

/* The first entry of wrong.txt is the starter, and its ! line is part of what the check says. */
static void expect_first_failure(const struct report *report) {
    const struct finding *failure = first_failure(report);
    if (!report->build_error && !failure)
        expect_failed("it to fail", "a pass", NULL);
    const char *said = report->build_error ? report->build_error
                                           : format("%s%s", account_of(failure), failure->cause);
    if (!report->build_error)
        expect_contains("its first failure", said, "likely cause:", NULL);
    if (has_solution(exercise))
        expect_contains("its first failure", said, edits_read(in_answers("wrong.txt"))->catcher,
                        NULL);
}

static void prove_starter(void) {
    expect_case("the starter");
    struct args paths = files_in(exercise, exercise->folder);
    struct plan plan = {
        .step = exercise->is_lab, .keep_going = !exercise->is_lab, .with_hidden = true};
    bool may_be_empty = recipe_value(exercise, "own_main");
    struct report report =
        may_be_empty ? check_answer(exercise, paths, plan) : check_compiling(paths, plan);
    expect_text("its warnings", report.warnings, "", NULL);
    expect_first_failure(&report);
    for (const struct finding *part = report.findings; part < report.findings + report.count;
         part++) {
        if (part->result != NOT_RUN && part->result != SKIPPED)
            expect_number(format("whether it passes %s", part->name), !is_failure(part),
                          part->points == 0, account_of(part));
    }
    expect_number("its score", report.score, 0, NULL);
}

static void prove_solution(struct plan plan) {
    expect_case("the solution");
    struct report report = try_answer(read_answer(".", INT_MAX, 0), plan);
    expect_passes(&report, "");
    expect_text("its warnings", report.warnings, "", NULL);
    if (!plan.no_scenarios)
        expect_number("the score", report.score, report.points, NULL);
    bool has_comment = starts_with(file_text(in_answers(exercise->files.items[0])), "/* ");
    expect_true(file_exists(in_answers("explanation.md")) || (has_comment && !exercise->is_lab),
                "an explanation", NULL);
}

/* ---- Other answers ---- */

static bool begin_case(const char *name) {
    expect_case("%s", name);
    return strstr(name, wanted_word) != NULL;
}

static void prove_right(const char *name, struct args texts) {
    struct report report = try_answer(texts, (struct plan){0});
    expect_passes(&report, "");
    printf("passes: %s\n", name);
}

static void prove_right_answers(void) {
    struct args names = names_starting(in_answers(""), "right_");
    for (size_t i = 0; i < names.count; i++) {
        if (begin_case(names.items[i]))
            prove_right(names.items[i], read_answer(names.items[i], INT_MAX, 0));
    }
    const char *list = in_answers("right.txt");
    for (const struct edit *edit = file_exists(list) ? edits_read(list) : NULL; edit;
         edit = edit->next) {
        if (begin_case(edit->name))
            prove_right(edit->name, edited_answer(edit));
    }
}

/* A wait that the solution itself could not meet would prove nothing. */
static double wait_for_hang(const struct report *parts, const struct finding *part) {
    struct finding *timed = &parts->findings[part - parts->findings];
    if (timed->took == 0) {
        struct report report =
            try_answer(read_answer(".", INT_MAX, 0), (struct plan){.part = part->name});
        timed->took = part_named(&report, part->name)->took;
    }
    return HANG_SECONDS + 2 * timed->took;
}

/* To save time, only the first wrong answer for a step is run on the steps before it. In a lab
 * whose every part starts a program, none is. */
static int steps_to_pass_first(const struct finding *part) {
    static int latest_step;
    bool is_first = part->step > latest_step && !recipe_value(exercise, "own_main");
    if (is_first)
        latest_step = part->step;
    return is_first ? part->step - 1 : 0;
}

/* The ! line names a part, and then says "hang" if that is how the answer fails. */
static void prove_wrong(const struct report *parts, const struct edit *edit) {
    struct args words = words_of(edit->catcher);
    const struct finding *part = words.count ? part_named(parts, words.items[0]) : NULL;
    if (!part)
        expect_failed("its ! line to name a part", edit->catcher, NULL);
    struct plan plan = {.part = part->name, .through_step = steps_to_pass_first(part)};
    if (words.count > 1 && strcmp(words.items[1], "hang") == 0)
        plan.hang_seconds = wait_for_hang(parts, part);
    struct report report = try_answer(edited_answer(edit), plan);
    expect_passes(&report, part->name);
    const struct finding *catcher = part_named(&report, part->name);
    if (is_failure(catcher))
        printf("caught by %s in %.1f s: %s\n", part->name, catcher->took, edit->name);
    else if (catcher->result == SKIPPED || *report.caveat)
        printf("skip  %s: %s%s", edit->name, catcher->why, report.caveat);
    else
        expect_failed(format("it to fail %s", part->name), "a pass", NULL);
}

static void prove_wrong_answers(void) {
    struct report parts = list_all_parts(exercise);
    struct args bases = {0}, files = names_starting(in_answers(""), "wrong_");
    const struct edit *edit = edits_read(in_answers("wrong.txt"))->next;
    expect_true(edit, "at least one wrong answer", NULL);
    for (; edit; edit = edit->next) {
        if (edit->file)
            args_add(&bases, format("%.*s", (int)strcspn(edit->file, "/"), edit->file));
        if (begin_case(edit->name))
            prove_wrong(&parts, edit);
    }
    expect_case("answers/wrong.txt");
    for (size_t i = 0; i < files.count; i++)
        expect_true(is_listed(bases, files.items[i]), format("an @ line for %s", files.items[i]),
                    NULL);
}

/* A step needs only the steps before it, and its parts notice if its own code is missing. */
static void prove_steps(void) {
    for (int step = 1; step < step_count(exercise); step++) {
        const char *name = format("the solution, cut back to step %d", step);
        struct args texts = read_answer(".", step, 0), next = read_answer(".", step + 1, 0);
        bool adds_code = strcmp(lines_joined(texts, ""), lines_joined(next, "")) != 0;
        if (!begin_case(name))
            continue;
        expect_true(adds_code || step + 1 == step_count(exercise),
                    format("a `// from step %d` in the solution", step + 1), NULL);
        struct report report = try_answer(texts, (struct plan){.through_step = step + adds_code});
        const struct finding *failure = first_failure(&report);
        expect_passes(&report, failure && failure->step > step ? failure->name : "");
        expect_true(failure || !adds_code || *report.caveat, "it to fail the next step", NULL);
        printf("passes: %s\n", name);
    }
}

static void prove_optional_steps(void) {
    step_set skipped = optional_steps(exercise);
    if (!skipped || !begin_case("the solution without its optional steps"))
        return;
    struct report report =
        try_answer(read_answer(".", INT_MAX, skipped), (struct plan){.skipped = skipped});
    expect_passes(&report, "");
    printf("passes: the solution without its optional steps\n");
}

static void prove_skeleton_earns_nothing(void) {
    if (!exercise->is_lab || !begin_case("the skeleton, on every step"))
        return;
    struct report report = check_answer(
        exercise, files_in(exercise, exercise->folder),
        (struct plan){.keep_going = true, .with_hidden = true, .hang_seconds = 4 * HANG_SECONDS});
    for (size_t i = 0; i < report.count; i++)
        expect_number(format("its score for %s", report.findings[i].name), report.findings[i].score,
                      0, NULL);
}

int main(int argc, char **argv) {
    if (argc < 2 || (argc > 2 && !is_listed(words_of("wrong valgrind"), argv[2])))
        refuse("usage: exercise_proof ID [wrong [WORD] | valgrind]");
    machine_prepare(argv[0]);
    setvbuf(stdout, NULL, _IOLBF, 0);
    exercise = exercise_named(argv[1]);
    expect_set_title(format("exercise %s", exercise->id));
    if (argc == 2) {
        prove_shape();
        prove_starter();
        if (has_solution(exercise))
            prove_solution((struct plan){0});
    } else if (!has_solution(exercise)) {
        skip("a student edition has no answers");
    } else if (strcmp(argv[2], "wrong") == 0) {
        wanted_word = argc > 3 ? argv[3] : "";
        prove_right_answers();
        prove_wrong_answers();
        prove_steps();
        prove_optional_steps();
        prove_skeleton_earns_nothing();
    } else {
        valgrind_add_command(&(struct args){0}); /* which skips where Valgrind cannot be used */
        prove_solution((struct plan){.valgrind = true, .no_scenarios = true});
    }
    return EXIT_SUCCESS;
}
