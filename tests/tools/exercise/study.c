/* A learner's commands. Beside the files to edit, work/ID/ has two records: .hints, the number of
 * hints seen, and .passed, a copy of the last answer that passed. */
#include "commands.h"
#include "judge.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define HINT "## Hint "

static const char *work_file(const struct exercise *exercise, const char *work, const char *name) {
    return format("%s/%s/%s", work, exercise->id, name);
}

static void make_work_folder(const struct exercise *exercise, const char *work) {
    const char *const folders[] = {work, work_file(exercise, work, "")};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        if (mkdir(folders[i], 0777) < 0 && errno != EEXIST)
            refuse("cannot make %s: %s", folders[i], strerror(errno));
    }
}

static long hints_seen(const struct exercise *exercise, const char *work) {
    const char *record = work_file(exercise, work, ".hints");
    long seen = file_exists(record) ? strtol(file_text(record), NULL, 10) : 0;
    return seen > 0 ? seen : 0;
}

static const char *progress(const struct exercise *exercise, const char *work) {
    const char *answer = work_file(exercise, work, exercise_source(exercise));
    const char *passed = work_file(exercise, work, ".passed");
    if (!file_exists(answer))
        return "-";
    if (!file_exists(passed))
        return "started";
    return strcmp(file_text(answer), file_text(passed)) == 0 ? "passed" : "changed";
}

int study_list(const char *work) {
    int passed = 0, count = 0;
    for (const struct exercise *exercise = catalogue(); exercise; exercise = exercise->next) {
        const char *state = progress(exercise, work);
        printf("%s  %-8s %s\n", exercise->id, state, exercise->title);
        passed += strcmp(state, "passed") == 0;
        count++;
    }
    printf("%d of %d passed\n", passed, count);
    return EXIT_SUCCESS;
}

int study_start(const struct exercise *exercise, const char *work) {
    make_work_folder(exercise, work);
    printf("%s\n", file_text(exercise_file(exercise, "README.md")));
    const char *const names[] = {"README.md", format("%s.h", exercise->name),
                                 exercise_source(exercise)};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *copy = work_file(exercise, work, names[i]);
        const char *text = file_text(exercise_file(exercise, names[i]));
        FILE *file = fopen(copy, "wx"); /* x: fail if it exists */
        if (file ? fputs(text, file) == EOF || fclose(file) == EOF : errno != EEXIST)
            refuse("cannot write %s: %s", copy, strerror(errno));
        printf("%s %s\n", file ? "Wrote" : "Kept your", copy);
    }
    printf("Edit %s only. Then `%s check %s`, or `%s hint %s`.\n", exercise_source(exercise),
           invoked_as, exercise->id, invoked_as, exercise->id);
    return EXIT_SUCCESS;
}

static void print_explanation(const struct exercise *exercise) {
    const char *path = exercise_file(exercise, "answers/explanation.md");
    if (file_exists(path))
        printf("\n%s", file_text(path));
}

/* Later failures often have the same cause as the first, so only that one is explained. */
static void print_findings(const struct report *report) {
    bool explained = false;
    for (size_t i = 0; i < report->count; i++) {
        const struct finding *finding = &report->findings[i];
        printf("%s  %s: %s\n", finding->passed ? "ok  " : "FAIL", finding->name, finding->about);
        if (!finding->passed && !explained)
            printf("%s", finding->why);
        explained |= !finding->passed;
    }
}

int study_check(const struct exercise *exercise, const char *work) {
    const char *answer = work_file(exercise, work, exercise_source(exercise));
    if (!file_exists(answer))
        refuse("there is no %s; `%s start %s` writes it", answer, invoked_as, exercise->id);
    struct report report = judge(exercise, answer, WITH_SANITIZERS);
    printf("%s", report.obstacle ? report.obstacle : report.warnings);
    if (!report.obstacle)
        print_findings(&report);
    printf("%s %s: %d of %d points\n", exercise->id, report.passed ? "passed" : "not yet",
           report.score, report.points);
    if (!report.passed)
        return EXIT_FAILURE;
    const char *text = file_text(answer);
    file_write(work_file(exercise, work, ".passed"), text, strlen(text));
    print_explanation(exercise);
    return EXIT_SUCCESS;
}

/* Once they have all been seen, they are all shown. */
int study_hint(const struct exercise *exercise, const char *work) {
    const char *hints = file_text(exercise_file(exercise, "hints.md"));
    long seen = hints_seen(exercise, work);
    const char *hint =
        seen < occurrences(hints, HINT) ? strstr(hints, format(HINT "%ld", seen + 1)) : NULL;
    if (!hint) {
        printf("%s\nThat is all of them.\n", hints);
        if (exercise_solution(exercise))
            printf("`%s solution %s` shows an answer.\n", invoked_as, exercise->id);
        return EXIT_SUCCESS;
    }
    const char *next = strstr(hint + 1, "\n" HINT), *record = format("%ld\n", seen + 1);
    printf("%.*s", next ? (int)(next - hint) : (int)strlen(hint), hint);
    make_work_folder(exercise, work);
    file_write(work_file(exercise, work, ".hints"), record, strlen(record));
    return EXIT_SUCCESS;
}

int study_solution(const struct exercise *exercise, const char *work) {
    (void)work;
    if (!exercise_solution(exercise))
        refuse("this is a student edition, which has no solutions");
    printf("%s", file_text(exercise_solution(exercise)));
    print_explanation(exercise);
    return EXIT_SUCCESS;
}
