/* What students handed in: whose each entry is, the files in it, and which of those are answers.
 * No submission can make these functions fail. What they return is never freed. */
#ifndef EXERCISE_SUBMISSIONS_H
#define EXERCISE_SUBMISSIONS_H

#include "catalogue.h"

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

/* ---- The names that students, browsers and course sites give to a file ---- */

/* Whether it ends in .c, or in what that turns into: .c.txt, .C, .c (1) and so on. */
bool is_c_name(const char *name);

/* The file of an exercise or lab that this is named after, or NULL. For Ada_Resume (2).c, it is
 * resume.c. */
const char *file_meant_by(const char *name);

/* The name as the student had it, before a course site added to it. */
const char *without_site_prefix(const char *name);

/* ---- Finding the answer: candidates.c ---- */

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

/* Lists the files that are not claimed, or returns "". A long list is cut short. */
const char *describe_unclaimed(const struct handed_file *files);

#endif
