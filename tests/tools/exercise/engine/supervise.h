/* Runs a learner's code under limits on time, memory and output. They guard against accidents.
 * Only a container guards against malice. */
#ifndef EXERCISE_SUPERVISE_H
#define EXERCISE_SUPERVISE_H

#include "kit.h"

enum run_end {
    ENDED,    /* by itself */
    ASLEEP,   /* it used no CPU time at all for 3 tenths of the time allowed */
    SPINNING, /* it used the CPU for half of the time allowed */
    OVERDUE,  /* the time ran out */
    TOO_BIG,  /* it held over 1 GiB of memory */
};

struct limits {
    double seconds;
    bool hang_is_expected; /* then only the time counts, and nobody asks where it hung */
    const char *program;   /* the name of the learner's program, if the command starts that */
    bool is_harness;       /* then the time is for each scenario, and a failure ends the run */
};

/* When it returns, the process has ended, and so has every other child of this one. A sanitizer's
 * log shows where a hang was, because the code is stopped with SIGABRT. */
enum run_end run_within_limits(struct command command, struct limits limits, struct process **run);

#endif
