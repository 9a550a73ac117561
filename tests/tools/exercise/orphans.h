/* Finds and ends the processes that a learner's code has started or left behind. */
#ifndef EXERCISE_ORPHANS_H
#define EXERCISE_ORPHANS_H

#include <stdbool.h>
#include <sys/types.h>

/* Call it before starting the code. */
void orphans_prepare(void);

/* Call it when the process that led `group` has ended, and no other child is wanted. */
void orphans_end(pid_t group);

/* These two need Linux. Elsewhere they find no process. */
bool has_children(pid_t parent);
int signal_descendants(pid_t parent, const char *program, int signal); /* returns how many */

#endif
