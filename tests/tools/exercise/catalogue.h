/* The exercises and labs that this build has. Everything here lasts until exit. */
#ifndef EXERCISE_CATALOGUE_H
#define EXERCISE_CATALOGUE_H

#include "kit.h"

enum { EXIT_USAGE = 2 };

/* The folder holds README.md, hints.md, check.c and a starter for each of the learner's files.
 * Except in a student edition, it also holds answers/. A lab is an exercise that has steps. */
struct exercise {
    const char *id, *title, *folder;
    int stage;
    bool is_lab;        /* the capstone is one too */
    struct args files;  /* the names of those that the learner writes */
    struct args recipe; /* its lines */
    struct exercise *next;
};

/* The first of them. EXERCISE_INDEX names another list of IDs, for the runner's own tests. */
const struct exercise *catalogue(void);

/* Refuses an ID that there is none of. */
const struct exercise *exercise_named(const char *id);

const char *exercise_file(const struct exercise *exercise, const char *name);

/* The path that each of the learner's files has in `folder`. */
struct args files_in(const struct exercise *exercise, const char *folder);

bool has_solution(const struct exercise *exercise);

/* The values that the recipe has for a key:
 *
 *     header                     a file for the learner to read
 *     replaces                   a reference file that the learner's files take the place of
 *     program                    a program that can run on the learner's code
 *     own_main                   that program's name, if the learner writes its main
 *     compiler, ar, nm           the tools
 *     flag, check_flag           options for the learner's files: always, and only in the check
 *     asan_flag, tsan_flag       options for the sanitizers
 *     starter, given, leak_finder    object files
 *     NAME.object, NAME.member   what a program or "check" is linked from: always, and if needed
 */
struct args recipe_values(const struct exercise *exercise, const char *key);
const char *recipe_value(const struct exercise *exercise, const char *key); /* the first, or NULL */

/* For a wrong command, or trouble that is no fault of the learner's code. Prints "exercise: " and
 * the message, and exits with EXIT_USAGE. */
_Noreturn void refuse(const char *pattern, ...) PRINTF_LIKE(1, 2);

#endif
