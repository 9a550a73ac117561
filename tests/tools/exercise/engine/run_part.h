/* Runs one part of a check on an answer. A finding holds the part and its result. */
#ifndef EXERCISE_RUN_PART_H
#define EXERCISE_RUN_PART_H

#include "build.h"
#include "verdict.h"

enum result {
    NOT_RUN,
    PASSED,
    SLIPPED, /* it passed, but for a slip */
    FAILED,
    HUNG,
    SKIPPED,     /* this machine cannot run it */
    PASSED_OVER, /* the learner has chosen to skip its step, which is optional */
};

struct finding {
    /* As in kit/part.h, but a text that is not given is "". */
    const char *name, *about, *cause, *crash_cause, *program, *scenarios;
    int points, step, needs_step;
    double seconds;
    bool threads, explored, no_sanitizer, essential, is_hidden;

    enum result result;
    bool slips[SLIP_KINDS];   /* which were seen, if it SLIPPED */
    bool is_fatal;            /* the code died or lost data */
    enum sanitizer sanitizer; /* that of the run which gave the result */
    const char *scenario;     /* the one that failed, or NULL */
    bool missed_tsan;         /* it should have run under TSan too, which does not work here */
    double took;              /* seconds */
    int score;

    /* Each is lines, or "". */
    const char *why;     /* what was expected and seen, where, and the likely cause */
    const char *printed; /* what the learner's code printed */
    const char *details; /* the report of a sanitizer or of Valgrind */
};

static inline bool is_failure(const struct finding *finding) {
    return finding->result == SLIPPED || finding->result == FAILED || finding->result == HUNG;
}

/* How to run it. */
struct conditions {
    enum sanitizer sanitizer;
    bool valgrind;
    double hang_seconds; /* if it is not 0, a hang is expected, and this is the time allowed */
};

/* Builds what the part needs, and fills in the command that runs it. A part that is made of
 * scenarios runs just the finding's `scenario`, if it has one. False: it did not build. */
bool command_for_part(struct build *build, const struct finding *finding,
                      struct conditions conditions, struct command *command);

/* Fills in the finding's result, unless the answer does not build. Call it only in a worker. */
void run_part(struct build *build, struct finding *finding, struct conditions conditions);

#endif
