/* What students handed in: whose each entry is, and the files in it. Nothing that a student can
 * hand in makes these fail. All that they return lasts until exit. */
#ifndef EXERCISE_HANDED_IN_H
#define EXERCISE_HANDED_IN_H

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

#endif
