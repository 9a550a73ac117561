/* A learner's folder for one exercise, work/ID/. Beside the files to edit, it has these records:
 *
 *     .passed     a copy of the last answer that passed
 *     .steps      how many of a lab's steps the last check passed or skipped
 *     .skipped    the optional steps that the learner passes over, a line each
 *     .hints      the number of hints seen; a lab has .hints-N for step N
 *     .build/     the programs that `run` and `debug` made
 */
#ifndef EXERCISE_PROGRESS_H
#define EXERCISE_PROGRESS_H

#include "steps.h"

const char *work_folder(const struct exercise *exercise, const char *work);
void make_work_folder(const struct exercise *exercise, const char *work);

/* The paths of the learner's files, and the same files' texts, joined. */
struct args answer_paths(const struct exercise *exercise, const char *work);
const char *answer_text(const struct exercise *exercise, const char *work);

enum progress { NOT_STARTED, STARTED, HAS_PASSED, CHANGED_SINCE_PASS };
enum progress progress_of(const struct exercise *exercise, const char *work);

int steps_passed(const struct exercise *exercise, const char *work);
int current_step(const struct exercise *exercise, const char *work); /* 0 unless it is a lab */

/* `text` is the answer as it was when the check began. */
void record_check(const struct exercise *exercise, const char *work, const char *text, bool passed,
                  int steps);

step_set steps_skipped(const struct exercise *exercise, const char *work);
void record_steps_skipped(const struct exercise *exercise, const char *work, step_set steps);

int hints_seen(const struct exercise *exercise, const char *work, int step);
void record_hints_seen(const struct exercise *exercise, const char *work, int step, int seen);

#endif
