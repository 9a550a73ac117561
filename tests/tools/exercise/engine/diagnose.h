/* Decides how a run of a part went, and puts a failure into a few plain lines. */
#ifndef EXERCISE_DIAGNOSE_H
#define EXERCISE_DIAGNOSE_H

#include "run_part.h"
#include "supervise.h"

struct evidence {
    const struct process *run;
    enum run_end ending;
    const char *verdict_folder;
    bool reached_end;    /* the part returned, or the harness found no fault */
    struct args reports; /* from sanitizers or Valgrind, one for each process */
    struct args paths;   /* the learner's files */
};

/* Sets the finding's result, scenario and texts. */
void diagnose(struct finding *finding, const struct evidence *evidence);

/* Whether a report names a line in any of these files. */
bool mentions_any_file(const char *report, struct args paths);

#endif
