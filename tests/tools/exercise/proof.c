/* Proves that an exercise is sound:
 *
 *     exercise_proof ID            the starter fails as it is meant to, and the solution passes
 *     exercise_proof ID wrong      each wrong answer in answers/wrong.txt fails the part it names
 *     exercise_proof ID valgrind   the solution passes under Valgrind
 */
#include "judge.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct report judge_compiling(const struct exercise *exercise, const char *path,
                                     enum checker checker) {
    struct report report = judge(exercise, path, checker);
    if (report.obstacle)
        expect_failed("it to compile", report.obstacle, NULL);
    return report;
}

/* The first entry of wrong.txt is the starter, and its ! line is part of what the check says. */
static void prove_starter(const struct exercise *exercise) {
    expect_case("the starter");
    struct report report = judge_compiling(
        exercise, exercise_file(exercise, exercise_source(exercise)), WITH_SANITIZERS);
    expect_text("its warnings", report.warnings, "", NULL);
    expect_number("the points", report.points, 10, NULL);
    const char *first_failure = "";
    for (size_t i = report.count; i-- > 0;) {
        const struct finding *finding = &report.findings[i];
        expect_number(format("whether it passes %s", finding->name), finding->passed,
                      finding->points == 0, finding->why);
        first_failure = finding->passed ? first_failure : finding->why;
    }
    expect_contains("its first failure", first_failure, "likely cause:", NULL);
    if (exercise_solution(exercise))
        expect_contains("its first failure", first_failure,
                        edits_read(exercise_file(exercise, "answers/wrong.txt"))->catcher, NULL);
    expect_number("the number of hints",
                  occurrences(file_text(exercise_file(exercise, "hints.md")), "## Hint "), 3, NULL);
}

static void prove_solution(const struct exercise *exercise, enum checker checker) {
    expect_case("the solution");
    struct report report = judge_compiling(exercise, exercise_solution(exercise), checker);
    for (size_t i = 0; i < report.count; i++) {
        if (!report.findings[i].passed)
            expect_failed(report.findings[i].about, format("\n%s", report.findings[i].why), NULL);
    }
    expect_number("the score", report.score, 10, NULL);
    expect_true(file_exists(exercise_file(exercise, "answers/explanation.md")), "an explanation",
                NULL);
}

static struct args answers_like(const struct exercise *exercise, const char *pattern) {
    struct args paths = {0};
    glob_t found;
    if (glob(exercise_file(exercise, pattern), 0, NULL, &found) != 0)
        return paths;
    for (size_t i = 0; i < found.gl_pathc; i++)
        args_add(&paths, format("%s", found.gl_pathv[i]));
    globfree(&found);
    return paths;
}

static void prove_right(const struct exercise *exercise, const char *name, const char *text) {
    expect_case("the right answer %s", name);
    struct report report = judge_compiling(exercise, temp_file("right.c", text), WITH_SANITIZERS);
    for (size_t i = 0; i < report.count; i++) {
        if (!report.findings[i].passed)
            expect_failed(report.findings[i].about, format("\n%s", report.findings[i].why), NULL);
    }
    printf("passes: %s\n", name);
}

static void prove_wrong(const struct exercise *exercise, const char *name, const char *text,
                        const char *catcher) {
    expect_case("the wrong answer %s", name);
    struct args words = words_of(catcher);
    struct report report = judge_part(exercise, temp_file("wrong.c", text), words.items[0],
                                      is_listed(words, "hang") ? 0.5 : 0);
    if (report.obstacle)
        expect_failed("it to compile", report.obstacle, NULL);
    expect_true(!report.passed, format("it to fail %s", catcher), NULL);
    printf("caught by %s: %s\n", catcher, name);
}

static const char *edited(const struct exercise *exercise, const struct edit *edit) {
    return edit_apply(
        edit, file_text(edit->file ? exercise_file(exercise, format("answers/%s", edit->file))
                                   : exercise_solution(exercise)));
}

static void prove_wrong_answers(const struct exercise *exercise) {
    struct args files = answers_like(exercise, "answers/right_*.c");
    for (size_t i = 0; i < files.count; i++)
        prove_right(exercise, files.items[i], file_text(files.items[i]));
    const char *list = exercise_file(exercise, "answers/right.txt");
    for (const struct edit *edit = file_exists(list) ? edits_read(list) : NULL; edit;
         edit = edit->next)
        prove_right(exercise, edit->name, edited(exercise, edit));
    const struct edit *edit = edits_read(exercise_file(exercise, "answers/wrong.txt"))->next;
    expect_true(edit, "at least one wrong answer", NULL);
    for (; edit; edit = edit->next)
        prove_wrong(exercise, edit->name, edited(exercise, edit), edit->catcher);
}

int main(int argc, char **argv) {
    if (argc < 2)
        refuse("usage: exercise_proof ID [wrong | valgrind]");
    const struct exercise *exercise = exercise_named(argv[1]);
    expect_set_title(format("exercise %s", exercise->id));
    if (argc == 2) {
        prove_starter(exercise);
        if (exercise_solution(exercise))
            prove_solution(exercise, WITH_SANITIZERS);
    } else if (!exercise_solution(exercise)) {
        skip("a student edition has no answers");
    } else if (strcmp(argv[2], "wrong") == 0) {
        prove_wrong_answers(exercise);
    } else {
        valgrind_add_command(&(struct args){0}); /* which skips where Valgrind cannot be used */
        prove_solution(exercise, WITH_VALGRIND);
    }
    return EXIT_SUCCESS;
}
