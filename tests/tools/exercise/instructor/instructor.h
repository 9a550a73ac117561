/* The instructor's commands, and the assignment: which exercises count, and what each is worth. */
#ifndef EXERCISE_INSTRUCTOR_H
#define EXERCISE_INSTRUCTOR_H

#include "catalogue.h"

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

#endif
