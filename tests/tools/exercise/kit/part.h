/* What an exercise's check.c is made of. It defines `parts`, and each runs in a process of its own,
 * with the learner's code linked in. A part passes by returning. It fails through expect.h. */
#ifndef CHECK_PART_H
#define CHECK_PART_H

#include "kit.h"
#include "unit.h"
#include "verdict.h"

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
    bool explored;           /* compile the learner's code for the explorer of thread orders */
    bool no_sanitizer;       /* it measures memory, which ASan would inflate */
    double seconds;          /* the time allowed, if not 10 seconds */

    /* For a lab. */
    int step;              /* from 1; the parts are listed in the order of their steps */
    const char *program;   /* the part tests this program, built on the learner's code */
    const char *scenarios; /* in place of `run`: the harness's scenarios or groups, or "all" */
    int needs_step;        /* an earlier, optional step; whoever skips that skips this part too */
};

extern const struct part parts[]; /* ends with {0} */

/* More parts, which hidden/check.c may define. They are run for a grade and by the proofs, and
 * their points come on top of the others'. */
extern const struct part hidden_parts[];

/* The argv with which execv carries on in the part of this name. */
char **arguments_for(const char *name);

/* The path of the part's program, which the part starts with process.h. */
const char *learner_program(void);

/* A failure costs the points of its part. These two report mistakes that matter less, and more.
 * The texts are as for expect_failed.
 *
 * note_slip returns, so the part goes on and can earn its points. Each kind of slip is charged
 * once, however many parts see it. Outside the runner, as in a debugger, a slip is a failure.
 *
 * fail_step is for code that died or lost data, which costs every point of the part's step. The
 * runner does the same when the part itself is killed by a signal, or a sanitizer finds a crash. */
void note_slip(enum slip kind, const char *expected, const char *seen, const char *cause);
_Noreturn void fail_step(const char *expected, const char *seen, const char *cause);

int count_open_descriptors(void);

/* Notes a SLIP_LEAK if more descriptors are open than `before`, which is an earlier count. */
void expect_no_new_descriptors(int before);

/* unit.h's notes() are exactly `expected`. */
void expect_notes(const char *what, const char *expected, const char *cause);

#endif
