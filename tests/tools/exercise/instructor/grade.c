/* Grades a class. Only the files that a learner writes are taken from a submission. The headers and
 * the check are this checkout's. */
#include "machine.h"
#include "reports.h"
#include "submissions.h"
#include "text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { VERSIONS_MAX = 4 };

/* ---- One version of an answer ---- */

/* The link error for a missing function names its callers, which may be hidden parts. */
static const char *without_hidden_callers(const char *build_error) {
    struct args lines = lines_of(build_error), kept = {0};
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i], *missing = strstr(line, "undefined reference");
        if (missing && !is_listed(kept, missing))
            args_add(&kept, missing);
        else if (!missing && !matches(line, "/hidden/|in function [`']|check\\.c\\.o"))
            args_add(&kept, line);
    }
    return lines_joined(kept, "");
}

/* The copies have the usual names, so a message says resume.c:12 whatever the file was called. */
static struct report assess_texts(const struct exercise *exercise, struct args texts) {
    const char *folder = scratch_folder(), *prefix = format("%s/", folder);
    struct args paths = files_in(exercise, folder);
    for (size_t i = 0; i < paths.count; i++)
        file_write(paths.items[i], texts.items[i], strlen(texts.items[i]));
    struct report report =
        assess(exercise, paths, (struct plan){.keep_going = true, .with_hidden = true});
    remove_tree(folder);
    if (report.build_error)
        report.build_error = without_hidden_callers(replaced(report.build_error, prefix, ""));
    for (struct finding *each = report.findings; each < report.findings + report.count; each++) {
        each->why = replaced(each->why, prefix, "");
        each->details = replaced(each->details, prefix, "");
    }
    return report;
}

/* Many students hand in the same text, such as the starter. It is run only once. */
static struct report assess_once(const struct exercise *exercise, struct args texts) {
    static struct seen {
        const char *texts;
        struct report report;
        struct seen *next;
    } * first;
    const char *joined = lines_joined(texts, "\f");
    for (const struct seen *seen = first; seen; seen = seen->next) {
        if (seen->report.exercise == exercise && strcmp(seen->texts, joined) == 0)
            return seen->report;
    }
    struct seen *seen = lasting(sizeof *seen);
    *seen = (struct seen){joined, assess_texts(exercise, texts), first};
    first = seen;
    return seen->report;
}

static double rounded(double points) {
    return (double)(long)(points * 100 + 0.5) / 100;
}

static struct mark mark_of(struct report report, const struct task *task, int slip_percent) {
    report.slip_percent = slip_percent;
    add_up(&report);
    struct mark mark = {report, without_hidden_parts(&report), .scale = 1};
    if (task->weight >= 0 && report.points > 0)
        mark.scale = task->weight / report.points;
    mark.score = rounded(report.score * mark.scale);
    mark.points = rounded(report.points * mark.scale);
    return mark;
}

/* ---- One task ---- */

/* Version 0 has each file's first candidate, and so on. The starter stands in for a missing file.
 */
static struct args version_of(const struct exercise *exercise, const struct candidates *found,
                              size_t version, struct args *names) {
    struct args texts = {0};
    for (size_t i = 0; i < exercise->files.count; i++) {
        if (found[i].texts.count == 0) {
            args_add(&texts, file_text(exercise_file(exercise, exercise->files.items[i])));
            continue;
        }
        size_t chosen = version < found[i].texts.count ? version : 0;
        args_add(&texts, found[i].texts.items[chosen]);
        args_add(names, found[i].names.items[chosen]);
    }
    return texts;
}

static void note_doubts(struct submission *submission, const char *id, const char *wanted,
                        const struct candidates *found) {
    size_t shown = found->names.count > VERSIONS_MAX ? VERSIONS_MAX : found->names.count;
    const char *names = joined(lines_between(found->names, 0, shown), ", ");
    if (found->names.count == 0)
        args_add(&submission->notes, format("%s: found no %s", id, wanted));
    else if (found->names.count > 1)
        args_add(&submission->notes,
                 format("%s: %zu different files could be %s: %s%s", id, found->names.count, wanted,
                        names, found->names.count > VERSIONS_MAX ? ", ..." : ""));
    else if (strcmp(base_name(names), wanted) != 0)
        args_add(&submission->notes, format("%s: took %s as %s", id, names, wanted));
    if (found->is_starter)
        args_add(&submission->notes, format("%s: %s is the untouched starter", id, wanted));
    submission->needs_a_look |= found->names.count != 1 || found->is_guess;
}

/* The best version is chosen by the parts that the student sees, so the choice gives nothing away.
 */
static struct mark mark_task(struct submission *submission, struct handed_file *files,
                             const struct task *task, const struct assignment *assignment) {
    const struct exercise *exercise = task->exercise;
    struct candidates *found = lasting(exercise->files.count * sizeof *found);
    size_t versions = 0;
    for (size_t i = 0; i < exercise->files.count; i++) {
        const char *wanted = exercise->files.items[i];
        found[i] = find_candidates(files, exercise, wanted, assignment->count == 1);
        note_doubts(submission, exercise->id, wanted, &found[i]);
        versions = found[i].names.count > versions ? found[i].names.count : versions;
    }
    if (versions == 0 || versions > VERSIONS_MAX) {
        struct report report = list_all_parts(exercise);
        report.build_error = versions ? "There are too many versions. Keep one, and grade again.\n"
                                      : format("found no %s\n", joined(exercise->files, ", "));
        struct mark mark = mark_of(report, task, assignment->slip_percent);
        mark.is_missing = versions == 0;
        return mark;
    }
    struct mark best = {0};
    const char *best_names = NULL;
    for (size_t version = 0; version < versions; version++) {
        struct args names = {0}, texts = version_of(exercise, found, version, &names);
        struct mark mark = mark_of(assess_once(exercise, texts), task, assignment->slip_percent);
        if (version == 0 || mark.shown.score > best.shown.score) {
            best = mark;
            best_names = joined(names, ", ");
        }
    }
    if (versions > 1)
        args_add(&submission->notes,
                 format("%s: each was graded, and the best counts: %s", exercise->id, best_names));
    return best;
}

static struct submission mark_student(const struct student *student,
                                      const struct assignment *assignment) {
    struct submission submission = {.name = student->name, .count = assignment->count};
    submission.marks = lasting(assignment->count * sizeof *submission.marks);
    const char *scratch = scratch_folder();
    struct handed_file *files = files_of(student, scratch);
    for (size_t i = 0; i < assignment->count; i++) {
        submission.marks[i] = mark_task(&submission, files, &assignment->tasks[i], assignment);
        submission.score += submission.marks[i].score;
        submission.points += submission.marks[i].points;
    }
    bool has_work = false;
    for (const struct handed_file *file = files; file; file = file->next)
        has_work |= file->is_claimed;
    const char *rest = describe_unclaimed(files);
    if (!has_work) {
        submission.notes = (struct args){0};
        args_add(&submission.notes,
                 format("nothing to grade; submitted: %s", *rest ? rest : "no files"));
    } else if (*rest) {
        args_add(&submission.notes, format("ignored: %s", rest));
    }
    remove_tree(scratch);
    return submission;
}

/* ---- The class ---- */

static void warn_of_caveats(const struct submission *submission) {
    static struct args given;
    for (size_t i = 0; i < submission->count; i++) {
        const char *caveat = submission->marks[i].report.caveat;
        if (*caveat && !is_listed(given, caveat)) {
            fprintf(stderr, "exercise: %s", caveat);
            args_add(&given, caveat);
        }
    }
}

/* If the name after --csv is forgotten, the first submission takes its place.
 * The file is close-on-exec, so that no student's code has it. */
static FILE *open_results(const char *path) {
    if (path && file_exists(path) && (is_c_name(path) || matches(path, "\\.(zip|tar|t?gz)$")))
        refuse("%s looks like a submission, so it will not be overwritten", printable(path));
    FILE *file = path ? fopen(path, "we") : NULL;
    if (path && !file)
        refuse("cannot write %s: %s", printable(path), strerror(errno));
    return file;
}

static void close_results(FILE *file, const char *path) {
    if (file && (ferror(file) || fclose(file) == EOF))
        refuse("cannot write %s: %s", printable(path), strerror(errno));
}

int grade(const char *const *entries, const struct instructor_options *options) {
    for (const char *const *entry = entries; *entry; entry++) {
        if (!file_exists(*entry))
            refuse("there is no %s", printable(*entry));
    }
    const struct student *first = students_among(entries);
    if (!first || (options->json && first->next))
        refuse("grade takes one DIR with --json, and one or more without");
    struct assignment assignment = read_assignment(options);
    if (assignment.count == 0)
        refuse("there are no exercises here; name a lab with --only");

    FILE *json = open_results(options->json), *csv = open_results(options->csv);
    struct args doubtful = {0};
    for (const struct student *student = first; student; student = student->next) {
        struct submission submission = mark_student(student, &assignment);
        warn_of_caveats(&submission);
        write_text(stdout, &submission);
        if (json)
            write_json(json, &submission, assignment.visibility);
        if (csv && student == first)
            write_csv_heading(csv, &submission);
        if (csv)
            write_csv_row(csv, &submission);
        fflush(NULL);
        if (submission.needs_a_look)
            args_add(&doubtful, printable(submission.name));
    }
    if (first->next && doubtful.count > 0)
        printf("\nA file was missing or in doubt, so look at these yourself:\n%s",
               lines_joined(doubtful, "  "));
    close_results(json, options->json);
    close_results(csv, options->csv);
    return EXIT_SUCCESS;
}
