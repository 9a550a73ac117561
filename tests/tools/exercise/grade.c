/* Grades a class, and writes the marks as it goes. */
#include "commands.h"
#include "file_names.h"
#include "paths.h"
#include "printable.h"
#include "reports.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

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
