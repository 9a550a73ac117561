/* Reads and writes the records in a learner's folder. */
#include "learner.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NUMBER_MAX = 1000 };

const char *work_folder(const struct exercise *exercise, const char *work) {
    return format("%s/%s", work, exercise->id);
}

static const char *work_file(const struct exercise *exercise, const char *work, const char *name) {
    return format("%s/%s", work_folder(exercise, work), name);
}

void make_work_folder(const struct exercise *exercise, const char *work) {
    make_folder(work);
    make_folder(work_folder(exercise, work));
}

/* ---- Records ---- */

const char *text_or_empty(const char *path) {
    struct stat info;
    bool is_readable = stat(path, &info) == 0 && S_ISREG(info.st_mode) &&
                       info.st_size <= 8L * MIB && access(path, R_OK) == 0;
    return is_readable ? file_text(path) : "";
}

static int number_in(const char *path) {
    long number = strtol(text_or_empty(path), NULL, 10);
    return number < 0 ? 0 : number > NUMBER_MAX ? NUMBER_MAX : (int)number;
}

/* A record that cannot be kept does not change the result of a check. */
static void write_record(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    bool is_written = file && fputs(text, file) != EOF;
    if (!file || fclose(file) == EOF || !is_written)
        fprintf(stderr, "exercise: cannot keep your progress in %s: %s\n", path, strerror(errno));
}

/* ---- The answer ---- */

struct args answer_paths(const struct exercise *exercise, const char *work) {
    return files_in(exercise, work_folder(exercise, work));
}

const char *answer_text(const struct exercise *exercise, const char *work) {
    struct args paths = answer_paths(exercise, work);
    struct args texts = {0};
    for (size_t i = 0; i < paths.count; i++)
        args_add(&texts, text_or_empty(paths.items[i]));
    return joined(texts, "\f");
}

enum progress progress_of(const struct exercise *exercise, const char *work) {
    const char *passed = work_file(exercise, work, ".passed");
    if (!file_exists(answer_paths(exercise, work).items[0]))
        return NOT_STARTED;
    if (!file_exists(passed))
        return STARTED;
    return strcmp(answer_text(exercise, work), text_or_empty(passed)) == 0 ? HAS_PASSED
                                                                           : CHANGED_SINCE_PASS;
}

int steps_passed(const struct exercise *exercise, const char *work) {
    int steps = number_in(work_file(exercise, work, ".steps")), count = step_count(exercise);
    return steps > count || progress_of(exercise, work) == HAS_PASSED ? count : steps;
}

int current_step(const struct exercise *exercise, const char *work) {
    int steps = steps_passed(exercise, work);
    while (has_step(steps_skipped(exercise, work), steps + 1))
        steps++;
    return steps < step_count(exercise) ? steps + 1 : steps;
}

void record_check(const struct exercise *exercise, const char *work, const char *text, bool passed,
                  int steps) {
    const char *record = work_file(exercise, work, ".passed");
    if (passed)
        write_record(record, text);
    else if (strcmp(text_or_empty(record), text) == 0)
        unlink(record); /* it passed once, by luck or an older check */
    if (exercise->is_lab)
        write_record(work_file(exercise, work, ".steps"), format("%d\n", steps));
}

step_set steps_skipped(const struct exercise *exercise, const char *work) {
    struct args lines = lines_of(text_or_empty(work_file(exercise, work, ".skipped")));
    step_set steps = 0;
    for (size_t i = 0; i < lines.count; i++) {
        long step = strtol(lines.items[i], NULL, 10);
        steps |= STEP_BIT(step);
    }
    return steps & optional_steps(exercise);
}

void record_steps_skipped(const struct exercise *exercise, const char *work, step_set steps) {
    const char *text = "";
    for (int step = 1; step <= step_count(exercise); step++) {
        if (has_step(steps, step))
            text = format("%s%d\n", text, step);
    }
    make_work_folder(exercise, work);
    write_record(work_file(exercise, work, ".skipped"), text);
}

/* ---- Hints ---- */

static const char *hints_record(const struct exercise *exercise, const char *work, int step) {
    return work_file(exercise, work, step > 0 ? format(".hints-%d", step) : ".hints");
}

int hints_seen(const struct exercise *exercise, const char *work, int step) {
    return number_in(hints_record(exercise, work, step));
}

void record_hints_seen(const struct exercise *exercise, const char *work, int step, int seen) {
    make_work_folder(exercise, work);
    write_record(hints_record(exercise, work, step), format("%d\n", seen));
}
