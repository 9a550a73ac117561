/* The exercises that this build has. Everything here lasts until exit. */
#ifndef EXERCISE_CATALOGUE_H
#define EXERCISE_CATALOGUE_H

#include "kit.h"

enum { EXIT_USAGE = 2 };

/* The folder 2.1_connect holds README.md, hints.md, connect.h, the starter connect.c and check.c.
 * Except in a student edition, it also holds answers/. */
struct exercise {
    const char *id, *name, *title, *folder;
    struct exercise *next;
};

/* The first of them. EXERCISE_INDEX names another list of folders, for the runner's own tests. */
const struct exercise *catalogue(void);

/* Refuses an ID that there is none of. */
const struct exercise *exercise_named(const char *id);

const char *exercise_file(const struct exercise *exercise, const char *name);
const char *exercise_source(const struct exercise *exercise);   /* "connect.c" */
const char *exercise_solution(const struct exercise *exercise); /* its path, or NULL */

/* Prints "exercise: " and the message, and exits with EXIT_USAGE. */
_Noreturn void refuse(const char *pattern, ...) PRINTF_LIKE(1, 2);

#endif
