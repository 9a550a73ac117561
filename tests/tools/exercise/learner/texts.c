/* The learner's commands that only show text: list, start, task, skip, hint and solution. */
#include "learner.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define HINT "## Hint "

const char *suggestion(const struct study_request *request, const char *command, const char *word) {
    return format("`%s%s %s %s%s%s`", request->invoked_as, request->work_option, command,
                  request->exercise->id, word ? " " : "", word ? word : "");
}

/* ---- list ---- */

static const char *const progress_words[] = {[NOT_STARTED] = "-",
                                             [STARTED] = "started",
                                             [HAS_PASSED] = "passed",
                                             [CHANGED_SINCE_PASS] = "changed"};

static void list_labs(const char *work) {
    bool has_any = false;
    for (const struct exercise *lab = catalogue(); lab; lab = lab->next) {
        if (!lab->is_lab)
            continue;
        enum progress progress = progress_of(lab, work);
        int steps = 0;
        for (int step = progress == NOT_STARTED ? 0 : steps_passed(lab, work); step > 0; step--)
            steps += !has_step(steps_skipped(lab, work), step);
        printf("%-9s %-8s %d of %d steps  %s\n", lab->id, progress_words[progress], steps,
               step_count(lab), lab->title);
        has_any = true;
    }
    if (has_any)
        printf("\n");
}

int study_list(const struct study_request *request) {
    list_labs(request->work);
    int passed = 0, count = 0;
    for (const struct exercise *exercise = catalogue(); exercise; exercise = exercise->next) {
        if (exercise->is_lab)
            continue;
        enum progress progress = progress_of(exercise, request->work);
        printf("%s  %-8s %s\n", exercise->id, progress_words[progress], exercise->title);
        passed += progress == HAS_PASSED;
        count++;
    }
    printf("%d of %d passed\n", passed, count);
    return EXIT_SUCCESS;
}

/* ---- start, task and skip ---- */

/* The step that the learner named, or else the one that they are at. */
static int step_wanted(const struct study_request *request) {
    const char *word = request->words[0];
    int step =
        word ? step_named(request->exercise, word) : current_step(request->exercise, request->work);
    if (word && step == 0)
        refuse("%s has no step %s", request->exercise->id, escaped(word, strlen(word)));
    return step;
}

static void copy_unless_there(const struct study_request *request, const char *original,
                              const char *text, bool is_to_edit) {
    const char *copy =
        format("%s%s", work_folder(request->exercise, request->work), strrchr(original, '/'));
    FILE *file = fopen(copy, "wx"); /* x: fail if it exists */
    if (file ? fputs(text, file) == EOF || fclose(file) == EOF : errno != EEXIST)
        refuse("cannot write %s: %s", copy, strerror(errno));
    bool differs = !file && !is_to_edit && strcmp(file_text(copy), text) != 0;
    printf("%s %s%s\n", file ? "Wrote" : "Kept your", copy,
           differs ? format(", but the one that counts is different: %s", original) : "");
}

int study_start(const struct study_request *request) {
    const struct exercise *exercise = request->exercise;
    make_work_folder(exercise, request->work);
    printf("%s\n", step_task(exercise, 0));
    if (exercise->is_lab) {
        if (progress_of(exercise, request->work) == NOT_STARTED)
            record_check(exercise, request->work, "", false, 0);
        printf("%s\n", step_task(exercise, current_step(exercise, request->work)));
    }
    copy_unless_there(request, exercise_file(exercise, "README.md"), step_task(exercise, ALL_STEPS),
                      false);
    struct args headers = recipe_values(exercise, "header");
    for (size_t i = 0; i < headers.count; i++)
        copy_unless_there(request, headers.items[i], file_text(headers.items[i]), false);
    for (size_t i = 0; i < exercise->files.count; i++) {
        const char *starter = exercise_file(exercise, exercise->files.items[i]);
        copy_unless_there(request, starter, file_text(starter), true);
    }
    printf("Edit %s only. Then %s, or %s.\n", joined(exercise->files, " and "),
           suggestion(request, "check", NULL), suggestion(request, "hint", NULL));
    return EXIT_SUCCESS;
}

int study_task(const struct study_request *request) {
    printf("%s", step_task(request->exercise, step_wanted(request)));
    return EXIT_SUCCESS;
}

int study_skip(const struct study_request *request) {
    const struct exercise *exercise = request->exercise;
    int step = step_wanted(request);
    if (!has_step(optional_steps(exercise), step))
        refuse("only a lab's step with \"(optional)\" in its title can be skipped");
    record_steps_skipped(exercise, request->work,
                         steps_skipped(exercise, request->work) | STEP_BIT(step));
    printf("Step %d is skipped, until %s passes. Go on with %s.\n", step,
           suggestion(request, "check", format("%d", step)), suggestion(request, "task", NULL));
    return EXIT_SUCCESS;
}

/* ---- hint and solution ---- */

/* Once they have all been seen, they are all shown. */
int study_hint(const struct study_request *request) {
    const struct exercise *exercise = request->exercise;
    int step = step_wanted(request), seen = hints_seen(exercise, request->work, step);
    const char *hints = step_hints(exercise, step),
               *hint = strstr(hints, format(HINT "%d", seen + 1));
    if (!hint) {
        printf("%s\nThat is all of them.\n", hints);
        if (has_solution(exercise))
            printf("%s shows an answer.\n",
                   suggestion(request, "solution", step ? format("%d", step) : NULL));
        return EXIT_SUCCESS;
    }
    if (step > 0)
        printf("# Step %d: %s\n\n", step, step_title(exercise, step));
    const char *next = strstr(hint + 1, "\n" HINT);
    printf("%.*s", next ? (int)(next - hint) : (int)strlen(hint), hint);
    record_hints_seen(exercise, request->work, step, seen + 1);
    return EXIT_SUCCESS;
}

/* All that it prints is C, so that it can be saved and checked. */
int study_solution(const struct study_request *request) {
    const struct exercise *exercise = request->exercise;
    if (!has_solution(exercise))
        refuse("this is a student edition, which has no solutions");
    int step = step_count(exercise);
    const char *file = exercise->files.count == 1 ? exercise->files.items[0] : NULL;
    for (const char *const *word = request->words; *word; word++) {
        if (is_listed(exercise->files, *word))
            file = *word;
        else if ((step = step_named(exercise, *word)) == 0)
            refuse("%s has no file or step %s", exercise->id, escaped(*word, strlen(*word)));
    }
    if (!file)
        refuse("name one of the files of %s as well:\n%s", exercise->id,
               lines_joined(exercise->files, "  "));
    printf("%s", solution_at_step(file_text(exercise_file(exercise, format("answers/%s", file))),
                                  step, 0));
    const char *explanation = exercise_file(exercise, "answers/explanation.md");
    if (step == step_count(exercise) && file_exists(explanation))
        printf("\n%s", lines_joined(lines_of(file_text(explanation)), "// "));
    return EXIT_SUCCESS;
}
