/* Grades a class. Only the files that a learner writes are taken from a submission. The headers and
 * the check are this checkout's. */
#include "instructor.h"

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

/* Many students hand in the same text, such as the starter. Each text is checked only once. */
struct attempt {
    struct args texts;
    const char *key;
    struct report report;
    size_t number; /* of its job */
    struct attempt *next;
};

static struct attempt *attempts;

/* The starter stands in for a missing file. Version 0 has each file's first candidate, and so on.
 */
static struct attempt *attempt_at(const struct exercise *exercise, const struct candidates *found,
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
    const char *key = format("%s\f%s", exercise->id, joined(texts, "\f"));
    struct attempt **place = &attempts;
    size_t number = 0;
    for (; *place && strcmp((*place)->key, key) != 0; number++)
        place = &(*place)->next;
    if (!*place) {
        *place = arena_alloc(sizeof **place);
        **place = (struct attempt){texts, key, list_all_parts(exercise), number, NULL};
    }
    return *place;
}

static struct attempt *attempt_numbered(size_t number) {
    struct attempt *attempt = attempts;
    while (attempt->number != number)
        attempt = attempt->next;
    return attempt;
}

/* The copies have the usual names, so a message says resume.c:12 whatever the file was called. */
static void check_attempt(void *context, size_t job) {
    (void)context;
    struct attempt *attempt = attempt_numbered(job);
    struct report *report = &attempt->report;
    const char *folder = scratch_folder(), *prefix = format("%s/", folder);
    struct args paths = files_in(report->exercise, folder);
    for (size_t i = 0; i < paths.count; i++)
        write_text_file(paths.items[i], attempt->texts.items[i]);
    run_parts(report, paths, (struct plan){.keep_going = true, .one_at_a_time = true});
    remove_tree(folder);
    if (report->build_error)
        report->build_error = without_hidden_callers(replaced(report->build_error, prefix, ""));
    for (size_t i = 0; i < report->count; i++) {
        report->findings[i].why = replaced(report->findings[i].why, prefix, "");
        report->findings[i].details = replaced(report->findings[i].details, prefix, "");
    }
}

static void transfer_attempt(void *context, size_t job, struct channel channel) {
    (void)context;
    struct report *report = &attempt_numbered(job)->report;
    transfer_text(channel, &report->build_error);
    transfer_text(channel, &report->caveat);
    for (size_t i = 0; i < report->count; i++)
        transfer_finding(channel, &report->findings[i]);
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
    for (size_t i = 0; i < shown; i++) {
        const char *warning = find_false_backslash(found->names.items[i], found->texts.items[i]);
        if (warning)
            args_add(&submission->notes, format("%s: %s", id, warning));
        submission->needs_a_look |= warning != NULL;
    }
    submission->needs_a_look |= found->names.count != 1 || found->is_guess;
}

static size_t count_versions(const struct exercise *exercise, const struct candidates *found) {
    size_t versions = 0;
    for (size_t i = 0; i < exercise->files.count; i++)
        versions = found[i].names.count > versions ? found[i].names.count : versions;
    return versions;
}

/* The best version is chosen by the parts that the student sees, so it gives nothing away. */
static struct mark mark_task(struct submission *submission, const struct candidates *found,
                             const struct task *task, const struct assignment *assignment) {
    const struct exercise *exercise = task->exercise;
    size_t versions = count_versions(exercise, found);
    for (size_t i = 0; i < exercise->files.count; i++)
        note_doubts(submission, exercise->id, exercise->files.items[i], &found[i]);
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
        struct args names = {0};
        struct mark mark = mark_of(attempt_at(exercise, found, version, &names)->report, task,
                                   assignment->slip_percent);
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

/* ---- One student ---- */

/* What a student handed in, once it has been read. */
struct work {
    const char *name;
    const struct handed_file *files;
    struct candidates **found; /* for each file of each task */
    size_t jobs_needed;        /* it can be marked when this many jobs have finished */
    struct work *next;
};

static struct work *read_work(const struct student *student, const struct assignment *assignment) {
    const char *scratch = scratch_folder();
    struct handed_file *files = files_of(student, scratch);
    struct work *work = arena_alloc(sizeof *work);
    *work = (struct work){student->name, files,
                          .found = arena_alloc(assignment->count * sizeof(struct candidates *))};
    for (size_t task = 0; task < assignment->count; task++) {
        const struct exercise *exercise = assignment->tasks[task].exercise;
        struct candidates *found = arena_alloc(exercise->files.count * sizeof *found);
        for (size_t i = 0; i < exercise->files.count; i++)
            found[i] =
                find_candidates(files, exercise, exercise->files.items[i], assignment->count == 1);
        size_t versions = count_versions(exercise, found);
        for (size_t version = 0; version < versions && versions <= VERSIONS_MAX; version++) {
            size_t job = attempt_at(exercise, found, version, &(struct args){0})->number;
            work->jobs_needed = job < work->jobs_needed ? work->jobs_needed : job + 1;
        }
        work->found[task] = found;
    }
    remove_tree(scratch);
    return work;
}

static struct submission mark_work(const struct work *work, const struct assignment *assignment) {
    const struct handed_file *files = work->files;
    struct submission submission = {.name = work->name, .count = assignment->count};
    submission.marks = arena_alloc(assignment->count * sizeof *submission.marks);
    for (size_t i = 0; i < assignment->count; i++) {
        submission.marks[i] =
            mark_task(&submission, work->found[i], &assignment->tasks[i], assignment);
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

struct grading {
    const struct assignment *assignment;
    const struct work *first, *next; /* the next to be marked */
    FILE *json, *csv;
    struct args doubtful; /* the students' names */
};

/* Marks are written as soon as they are known, and in the order of the command line. */
static void write_marks(struct grading *grading, size_t jobs_finished) {
    for (; grading->next && grading->next->jobs_needed <= jobs_finished;
         grading->next = grading->next->next) {
        struct submission submission = mark_work(grading->next, grading->assignment);
        warn_of_caveats(&submission);
        write_text(stdout, &submission);
        if (grading->json)
            write_json(grading->json, &submission, grading->assignment->visibility);
        if (grading->csv && grading->next == grading->first)
            write_csv_heading(grading->csv, &submission);
        if (grading->csv)
            write_csv_row(grading->csv, &submission);
        fflush(NULL);
        if (submission.needs_a_look)
            args_add(&grading->doubtful, printable(submission.name));
    }
}

static bool finish_attempt(void *grading, size_t job) {
    write_marks(grading, job + 1);
    return true;
}

static size_t read_jobs(const char *text) {
    if (text && !matches(text, "^[1-9][0-9]{0,2}$"))
        refuse("--jobs takes a number from 1 to 999");
    return text ? strtoul(text, NULL, 10) : count_cores();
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

    struct grading grading = {.assignment = &assignment};
    struct jobs jobs = {.at_once = read_jobs(options->jobs),
                        .context = &grading,
                        .run = check_attempt,
                        .transfer = transfer_attempt,
                        .finish = finish_attempt};
    grading.json = open_results(options->json);
    grading.csv = open_results(options->csv);
    struct work *works = NULL, **last = &works;
    for (const struct student *student = first; student; student = student->next) {
        *last = read_work(student, &assignment);
        last = &(*last)->next;
    }
    for (const struct attempt *attempt = attempts; attempt; attempt = attempt->next)
        jobs.count++;
    grading.first = grading.next = works;
    has_asan(); /* tried here, and not again in each worker */
    write_marks(&grading, 0);
    run_jobs(&jobs);
    if (first->next && grading.doubtful.count > 0)
        printf("\nA file was missing or in doubt, so look at these yourself:\n%s",
               lines_joined(grading.doubtful, "  "));
    close_results(grading.json, options->json);
    close_results(grading.csv, options->csv);
    return EXIT_SUCCESS;
}
