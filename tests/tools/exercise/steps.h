/* A lab's steps, as its task, hints and solution tell them. Steps are numbered from 1. */
#ifndef EXERCISE_STEPS_H
#define EXERCISE_STEPS_H

#include "catalogue.h"

int step_count(const struct exercise *exercise); /* 0 unless it is a lab */
const char *step_title(const struct exercise *exercise, int step);

/* A step's section of README.md or hints.md. Step 0 is all that comes before the first step, which
 * for an exercise is the whole file. */
const char *step_task(const struct exercise *exercise, int step);
const char *step_hints(const struct exercise *exercise, int step);

/* Reads a step's number. Returns 0 if `word` is not a number, and refuses one that is no step. */
int step_named(const struct exercise *exercise, const char *word);

/* A solution as it stands at the end of `step`, without these marks, which may be nested:
 *
 *     // from step 3
 *     lines that step 3 adds
 *     // before that
 *     // lines that stand in for them until then; this half may be left out
 *     // end
 */
const char *solution_at_step(const char *text, int step);

#endif
