/* A lab's steps, as its task, hints and solution tell them. Steps are numbered from 1. */
#ifndef EXERCISE_STEPS_H
#define EXERCISE_STEPS_H

#include "catalogue.h"

#include <stdint.h>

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
