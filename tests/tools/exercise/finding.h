/* One part of a check, and what came of running it. */
#ifndef EXERCISE_FINDING_H
#define EXERCISE_FINDING_H

#include "build.h"

enum result {
    NOT_RUN,
    PASSED,
    LEAKED, /* it passed, except that memory was never freed */
    FAILED,
    HUNG,
    SKIPPED, /* this machine cannot run it */
};

struct finding {
    /* As in kit/part.h, but a text that is not given is "". */
    const char *name, *about, *cause, *crash_cause, *program, *scenarios;
    int points, step;
    double seconds;
    bool threads, no_sanitizer, is_hidden;

    enum result result;
    enum sanitizer sanitizer; /* that of the run which gave the result */
    const char *scenario;     /* the one that failed, or NULL */
    double took;              /* seconds */
    int score;

    /* Each is lines, or "". */
    const char *why;     /* what was expected and seen, where, and the likely cause */
    const char *printed; /* what the learner's code printed */
    const char *details; /* the report of a sanitizer or of Valgrind */
};

static inline bool is_failure(const struct finding *finding) {
    return finding->result == LEAKED || finding->result == FAILED || finding->result == HUNG;
}

#endif
