/* The learner's commands, each of which returns the exit code, and their records of progress. */
#ifndef EXERCISE_LEARNER_H
#define EXERCISE_LEARNER_H

#include "engine.h"

/* What a learner asked for. */
struct study_request {
    const char *invoked_as;  /* argv[0] */
    const char *work;        /* the folder that holds their files */
    const char *work_option; /* as they would type it, or "" for the usual folder */
    const struct exercise *exercise;
    const char *const *words; /* the arguments after the ID; it ends with NULL */
    bool all, valgrind, watch;
};

/* texts.c */
int study_list(const struct study_request *request);
int study_start(const struct study_request *request);
int study_task(const struct study_request *request);
int study_skip(const struct study_request *request);
int study_hint(const struct study_request *request);
int study_solution(const struct study_request *request);

/* What the learner should type to give this command for the same exercise, in backquotes. */
const char *suggestion(const struct study_request *request, const char *command, const char *word);

/* check.c */
int study_check(const struct study_request *request);
void require_files(const struct study_request *request);   /* and Valgrind, if it is wanted */
struct plan plan_for(const struct study_request *request); /* refuses an unknown step or part */

/* run.c */
int study_run(const struct study_request *request);
int study_debug(const struct study_request *request);

/* progress.c keeps a learner's folder for one exercise, work/ID/. Beside the files to edit, it has
 * these records:
 *
 *     .passed     a copy of the last answer that passed
 *     .steps      how many of a lab's steps the last check passed or skipped
 *     .skipped    the optional steps that the learner passes over, a line each
 *     .hints      the number of hints seen; a lab has .hints-N for step N
 *     .build/     the programs that `run` and `debug` made
 */

const char *text_or_empty(const char *path); /* "" if the file cannot be read */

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
