/* The runner's commands. Each returns the exit code. */
#ifndef EXERCISE_COMMANDS_H
#define EXERCISE_COMMANDS_H

#include "catalogue.h"

extern const char *invoked_as; /* argv[0], for commands that the learner is told to type */

/* study.c: for a learner. `work` is the folder that holds their files. */
int study_list(const char *work);
int study_start(const struct exercise *exercise, const char *work);
int study_check(const struct exercise *exercise, const char *work);
int study_hint(const struct exercise *exercise, const char *work);
int study_solution(const struct exercise *exercise, const char *work);

/* grade.c. `folders` ends with NULL. Any of the rest may be NULL. */
struct grading {
    const char *only; /* IDs or stages, with commas between */
    const char *json, *csv;
};
int grade(const char *const *folders, struct grading grading);

/* export.c */
int export_edition(const char *folder);

#endif
