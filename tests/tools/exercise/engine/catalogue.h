/* The exercises and labs that this build has, and their steps. Nothing returned is ever freed. */
#ifndef EXERCISE_CATALOGUE_H
#define EXERCISE_CATALOGUE_H

#include "kit.h"

#include <stdint.h>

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

/* Exits with a message if no exercise has this ID. */
const struct exercise *exercise_named(const char *id);

const char *exercise_file(const struct exercise *exercise, const char *name);

/* The path that each of the learner's files has in `folder`. */
struct args files_in(const struct exercise *exercise, const char *folder);

/* A text file however it was saved: with a byte order mark or not, in UTF-16, with CRLF or with CR.
 * Returns NULL if it holds a NUL, and so is not text. */
const char *read_text(const char *path);

bool has_solution(const struct exercise *exercise);

/* The values that the recipe has for a key:
 *
 *     header                     a file for the learner to read
 *     replaces                   a reference file that the learner's files take the place of
 *     program                    a program that can run on the learner's code
 *     own_main                   that program's name, if the learner writes its main
 *     compiler, ar, nm           the tools
 *     flag, check_flag           options for the learner's files: always, and only in the check
 *     check_object               linked with the learner's own main, when a part runs it
 *     link_flag                  an option for linking
 *     asan_flag, tsan_flag       options for the sanitizers
 *     explore_flag               in place of check_flag, for the explorer of thread orders
 *     starter, given, leak_finder    object files
 *     NAME.object, NAME.member   what a program or "check" is linked from: always, and if needed
 */
struct args recipe_values(const struct exercise *exercise, const char *key);
const char *recipe_value(const struct exercise *exercise, const char *key); /* the first, or NULL */

/* For a wrong command, or trouble that is no fault of the learner's code. Prints "exercise: " and
 * the message, and exits with EXIT_USAGE. */
_Noreturn void refuse(const char *pattern, ...) PRINTF_LIKE(1, 2);

/* ---- A lab's steps, which are numbered from 1 ---- */

typedef uint64_t step_set; /* bit N stands for step N */
#define STEP_BIT(step) ((step) > 0 && (step) < 64 ? (step_set)1 << (step) : 0)

static inline bool has_step(step_set steps, int step) {
    return (steps & STEP_BIT(step)) != 0;
}

int step_count(const struct exercise *exercise); /* 0 unless it is a lab */
const char *step_title(const struct exercise *exercise, int step);

/* The steps whose titles end in "(optional)". */
step_set optional_steps(const struct exercise *exercise);

/* A step's section of README.md or hints.md. Step 0 is all that comes before the first step, which
 * for an exercise is the whole file. */
const char *step_task(const struct exercise *exercise, int step);
const char *step_hints(const struct exercise *exercise, int step);

/* Reads a step's number. Returns 0 if `word` is not a number, and refuses one that is no step. */
int step_named(const struct exercise *exercise, const char *word);

/* A solution as it stands at the end of `step`, less the `skipped` steps. These marks are removed,
 * and may be nested:
 *
 *     // from step 3
 *     lines that step 3 adds
 *     // before that
 *     // lines that stand in for them until then; this half may be left out
 *     // end
 */
const char *solution_at_step(const char *text, int step, step_set skipped);

#endif
