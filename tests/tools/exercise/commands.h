/* The runner's commands. Each returns the exit code. */
#ifndef EXERCISE_COMMANDS_H
#define EXERCISE_COMMANDS_H

#include "assess.h"
#include "assignment.h"

/* What a learner asked for. */
struct study_request {
    const char *invoked_as;  /* argv[0] */
    const char *work;        /* the folder that holds their files */
    const char *work_option; /* as they would type it, or "" for the usual folder */
    const struct exercise *exercise;
    const char *const *words; /* the arguments after the ID; it ends with NULL */
    bool all, valgrind, watch;
};

/* study.c */
int study_list(const struct study_request *request);
int study_start(const struct study_request *request);
int study_task(const struct study_request *request);
int study_skip(const struct study_request *request);
int study_hint(const struct study_request *request);
int study_solution(const struct study_request *request);

/* What the learner should type to give this command for the same exercise, in backquotes. */
const char *suggestion(const struct study_request *request, const char *command, const char *word);

/* checking.c */
int study_check(const struct study_request *request);
struct plan
plan_for(const struct study_request *request); /* refuses a word that is no step or part */

/* watching.c */
int study_watch(const struct study_request *request);

/* running.c */
int study_run(const struct study_request *request);
int study_debug(const struct study_request *request);

/* grade.c. `entries` ends with NULL. */
int grade(const char *const *entries, const struct instructor_options *options);

/* export.c */
int export_edition(const char *folder, const struct instructor_options *options);
int export_autograder(const char *folder, const struct instructor_options *options);

/* new_exercise.c. `title` may be NULL. */
int new_exercise(const char *id, const char *name, const char *title);

#endif
