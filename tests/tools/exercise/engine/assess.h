/* Builds an answer to an exercise or lab, runs parts of the check on it, and scores it. Whatever
 * the answer does, this returns a report, which is never freed. */
#ifndef EXERCISE_ASSESS_H
#define EXERCISE_ASSESS_H

#include "catalogue.h"
#include "run_part.h"
#include "workers.h"

/* A leak, in however many parts, costs this share of the points earned, unless --slip gives
 * another. So does each failed part that has no points. Wrong wording costs a quarter of a share.
 * Together these slips cost at most SLIPS_MAX_PERCENT, or one share if that is more. */
enum { SLIP_PERCENT = 20, SLIPS_MAX_PERCENT = 50 };

struct report {
    const struct exercise *exercise;
    const char *build_error; /* why the answer could not be built, or NULL */
    const char *warnings;    /* the compiler's, a line each */
    const char *caveat;      /* a line on what could not be looked for on this machine, or "" */
    struct finding *findings;
    size_t count;
    int points, score; /* the score is the findings' scores less the penalty */
    int slip_percent, penalty;
    bool is_complete; /* every part was run */
    bool passed;      /* no part that was run failed, and at least one passed */
};

/* All zeros runs every part, and stops at the first failure. */
struct plan {
    /* If any of these three is given, only the parts that they choose are run. */
    int step, through_step;
    const char *part;

    step_set skipped; /* optional steps to pass over */
    bool keep_going;
    bool one_at_a_time; /* or else a part runs on each core */
    bool valgrind;
    bool with_hidden;    /* the instructor's hidden parts too; they come after the others */
    bool no_scenarios;   /* leave out the parts that run the harness */
    double hang_seconds; /* for `part`, or else for all: a hang is expected, so wait this long */
};

/* `paths` has one for each of the exercise's files. */
struct report assess(const struct exercise *exercise, struct args paths, struct plan plan);

/* A report in which nothing has been run. */
struct report list_parts(const struct exercise *exercise);
struct report list_all_parts(const struct exercise *exercise); /* hidden ones too */

/* Fills in such a report, as `assess` does. */
void run_parts(struct report *report, struct args paths, struct plan plan);

void transfer_finding(struct channel channel, struct finding *finding);

const struct finding *part_named(const struct report *report, const char *name); /* or NULL */
const struct finding *first_failure(const struct report *report);                /* or NULL */

/* score.c */
void add_up(struct report *report);
bool is_step_lost(const struct report *report, int step); /* in it, the code died or lost data */
struct report without_hidden_parts(const struct report *report); /* a copy, added up again */
const char *describe_slips(const struct report *report);         /* a sentence, or "" */

#endif
