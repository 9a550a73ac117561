/* The instructor's commands, and what they share. Nothing that is returned is ever freed. */
#ifndef EXERCISE_INSTRUCTOR_H
#define EXERCISE_INSTRUCTOR_H

#include "engine.h"

/* ---- assignment.c: which exercises count, and what each is worth ---- */

/* An edition keeps the options that it was exported with in this file, at its top. */
#define ASSIGNMENT_FILE "assignment.txt"

/* The instructor's options, as they were typed. Each is NULL if it was not given. */
struct instructor_options {
    const char *only, *weights, *slip, *visibility, *json, *csv, *jobs;
    bool actions;
};

struct task {
    const struct exercise *exercise;
    double weight; /* the points that it is worth; negative for the sum of its parts' */
};

struct assignment {
    struct task *tasks;
    size_t count;
    int slip_percent;
    const char *visibility; /* of hidden parts, in Gradescope's words */
    bool is_subset;
    const char *text; /* for ASSIGNMENT_FILE, or NULL if nothing was chosen */
};

/* Refuses a wrong option. One that was not given is taken from ASSIGNMENT_FILE, if it is there. */
struct assignment read_assignment(const struct instructor_options *options);

/* ---- The commands. Each returns the exit code ---- */

/* grade.c. `entries` ends with NULL. */
int grade(const char *const *entries, const struct instructor_options *options);

/* export.c */
int export_edition(const char *folder, const struct instructor_options *options);
int export_autograder(const char *folder, const struct instructor_options *options);

/* new_exercise.c. `title` may be NULL. */
int new_exercise(const char *id, const char *name, const char *title);

/* ---- submissions.c: whose each entry is, the files in it, and which of those are answers.
 * No submission can make these functions fail. ---- */

/* One student's entries among those on the command line: folders, archives or loose files. */
struct student {
    const char *name;
    struct args entries;
    struct student *next;
};

struct handed_file {
    const char *path;    /* where to read it */
    const char *name;    /* its path inside the submission, through any archive */
    const char *problem; /* why it cannot be read, or NULL */
    bool is_claimed;     /* it has been taken as an answer */
    struct handed_file *next;
};

/* A course site may put a class's files in one folder, with the student's name before each. Those
 * are brought together. `entries` ends with NULL. */
struct student *students_among(const char *const *entries);

/* Leaves out hidden files and build folders. Archives are unpacked inside `scratch`. */
struct handed_file *files_of(const struct student *student, const char *scratch);

/* The likeliest files, all with different texts. Usually there is one. */
struct candidates {
    struct args names, texts;
    bool is_guess; /* they have other names, and were chosen by what they hold or where they are */
    bool is_starter;
};

/* `wanted` is one of the exercise's files. `is_sole_task` says that no other exercise is being
 * graded. The files that are chosen are marked as claimed. */
struct candidates find_candidates(struct handed_file *files, const struct exercise *exercise,
                                  const char *wanted, bool is_sole_task);

/* Whether it ends in .c, or in what that turns into: .c.txt, .C, .c (1) and so on. */
bool is_c_name(const char *name);

/* Lists the files that are not claimed, or returns "". A long list is cut short. */
const char *describe_unclaimed(const struct handed_file *files);

/* ---- gradebook.c: a student's marks, in three formats ---- */

struct mark {
    struct report report; /* with any hidden parts */
    struct report shown;  /* as if there were none */
    double scale;         /* what one of the report's points is worth */
    bool is_missing;      /* no file for it was found */
    double score, points; /* scaled, and rounded to two places */
};

struct submission {
    const char *name;
    struct mark *marks; /* one for each of the assignment's tasks */
    size_t count;
    double score, points;
    struct args notes; /* which files were used or ignored. They say nothing of hidden parts */
    bool needs_a_look; /* a file was missing, or there was a doubt about which to use */
};

/* For the instructor to read: the total, where points were lost, and the notes. */
void write_text(FILE *file, const struct submission *submission);

/* Gradescope's results.json, with a test for each part, and one for what slips cost. Whatever
 * depends on a hidden part is in a test that has this visibility. */
void write_json(FILE *file, const struct submission *submission, const char *visibility);

/* RFC 4180. The heading is for submissions with the same exercises as this one. */
void write_csv_heading(FILE *file, const struct submission *submission);
void write_csv_row(FILE *file, const struct submission *submission);

#endif
