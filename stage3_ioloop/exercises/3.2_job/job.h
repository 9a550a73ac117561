/* A long job that shares the loop. */
#ifndef EXERCISE_JOB_H
#define EXERCISE_JOB_H

#include "ioloop.h"
#include "loop_stubs.h" /* lets the check make calls fail */

#include <stddef.h>

#define SLICE (10 * IOLOOP_MILLISECOND)

struct job {
    struct ioloop *loop;
    size_t steps;                /* may be 0 */
    void (*step)(size_t number); /* to be called with 0, 1, 2 and so on, up to steps - 1 */
    void (*done)(void);          /* to be called once, after the last */
    size_t next;                 /* yours to use; it starts at 0 */
};

/* Returns at once: `step` and `done` are called later, by the loop. Returns 0, or -1 if memory is
 * short. */
int job_start(struct job *job);

#endif
