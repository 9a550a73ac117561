/* Scores submitted folders. Only the files that a learner writes are taken from a submission. The
 * headers and the check are this checkout's. */
#include "commands.h"
#include "reports.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* A stage's number means its exercises, and not its lab. */
static bool is_meant(const struct exercise *exercise, const char *word) {
    return strcmp(exercise->id, word) == 0 || starts_with(exercise->id, format("%s.", word));
}

static struct args choose(const char *only) {
    struct args words = words_of(replaced(only ? only : "", ",", " ")), ids = {0}, used = {0};
    for (const struct exercise *exercise = catalogue(); exercise; exercise = exercise->next) {
        size_t before = used.count;
        for (size_t i = 0; i < words.count; i++) {
            if (is_meant(exercise, words.items[i]))
                args_add(&used, words.items[i]);
        }
        if (only ? used.count > before : !exercise->is_lab)
            args_add(&ids, exercise->id);
    }
    for (size_t i = 0; i < words.count; i++) {
        if (!is_listed(used, words.items[i]))
            refuse("--only: there is no exercise or stage %s", words.items[i]);
    }
    if (ids.count == 0)
        refuse("--only takes IDs or stages, such as 1.3,1.4,2,lab3");
    return ids;
}

/* A student may hand in the work folder, the whole checkout, or just the files. */
static const char *find_file(const char *folder, const struct exercise *exercise,
                             const char *source) {
    const char *const places[] = {format("%s/%s/%s", folder, exercise->id, source),
                                  format("%s/work/%s/%s", folder, exercise->id, source),
                                  format("%s/%s", folder, source)};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        if (file_exists(places[i]))
            return places[i];
    }
    return places[0];
}

static void warn_once(const char *caveat) {
    static struct args given;
    if (*caveat && !is_listed(given, caveat)) {
        fprintf(stderr, "exercise: %s", caveat);
        args_add(&given, caveat);
    }
}

static struct submission mark(const char *folder, struct args ids) {
    struct submission submission = {.name = folder, .count = ids.count};
    submission.reports = lasting(ids.count * sizeof *submission.reports);
    for (size_t i = 0; i < ids.count; i++) {
        const struct exercise *exercise = exercise_named(ids.items[i]);
        struct args paths = {0};
        for (size_t k = 0; k < exercise->files.count; k++)
            args_add(&paths, find_file(folder, exercise, exercise->files.items[k]));
        submission.reports[i] = assess(exercise, paths, (struct plan){.keep_going = true});
        warn_once(submission.reports[i].caveat);
        submission.score += submission.reports[i].score;
        submission.points += submission.reports[i].points;
    }
    return submission;
}

/* It is close-on-exec, so that no student's code has it. */
static FILE *open_results(const char *path) {
    FILE *file = path ? fopen(path, "we") : NULL;
    if (path && !file)
        refuse("cannot write %s: %s", path, strerror(errno));
    return file;
}

static void close_results(FILE *file, const char *path) {
    if (file && (ferror(file) || fclose(file) == EOF))
        refuse("cannot write %s: %s", path, strerror(errno));
}

int grade(const char *const *folders, struct grading grading) {
    if (!folders[0] || (grading.json && folders[1]))
        refuse("grade takes one DIR with --json, and one or more without");
    for (const char *const *folder = folders; *folder; folder++) {
        struct stat info;
        if (stat(*folder, &info) < 0 || !S_ISDIR(info.st_mode))
            refuse("%s is not a folder", escaped(*folder, strlen(*folder)));
    }
    struct args ids = choose(grading.only);
    FILE *json = open_results(grading.json), *csv = open_results(grading.csv);
    for (const char *const *folder = folders; *folder; folder++) {
        struct submission submission = mark(*folder, ids);
        printf("%3d of %d  %s\n", submission.score, submission.points,
               escaped(*folder, strlen(*folder)));
        fflush(stdout);
        if (json)
            write_json(json, &submission);
        if (csv && folder == folders)
            write_csv_heading(csv, &submission);
        if (csv)
            write_csv_row(csv, &submission);
    }
    close_results(json, grading.json);
    close_results(csv, grading.csv);
    return EXIT_SUCCESS;
}
