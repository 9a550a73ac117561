/* What an exercise's check.c is made of. It defines `parts`, and each runs in a process of its own,
 * with the learner's code linked in. A part passes by returning. It fails through expect.h. */
#ifndef CHECK_PART_H
#define CHECK_PART_H

#include "kit.h"
#include "unit.h"

/* A list of parts gives the first five fields in order, and names any of the rest that it needs. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

struct part {
    const char *name;
    void (*run)(void);
    int points;        /* an exercise's add up to 10. A part that the starter passes has 0 */
    const char *about; /* NULL for one that is only reached by arguments_for */
    const char *cause; /* the likely one, if the part hangs; or NULL */

    const char *crash_cause; /* the likely one, if it misuses memory */
    bool threads;            /* run it under TSan as well, where TSan works */
    bool no_sanitizer;       /* it measures memory, which ASan would inflate */
    double seconds;          /* the time allowed, if not 10 seconds */

    /* For a lab. */
    int step;              /* from 1; the parts are listed in the order of their steps */
    const char *program;   /* the part tests this program, built on the learner's code */
    const char *scenarios; /* in place of `run`: the harness's scenarios or groups, or "all" */
};

extern const struct part parts[]; /* ends with {0} */

/* More parts, which hidden/check.c may define. They are run for a grade and by the proofs, and
 * their points come on top of the others'. */
extern const struct part hidden_parts[];

/* The argv with which execv carries on in the part of this name. */
char **arguments_for(const char *name);

/* The path of the part's program, which the part starts with process.h. */
const char *learner_program(void);

int count_open_descriptors(void);

/* No more are open than `before`, which is an earlier count. */
void expect_no_new_descriptors(int before);

/* The diary of unit.h has just these notes. */
void expect_notes(const char *what, const char *expected, const char *cause);

#endif
