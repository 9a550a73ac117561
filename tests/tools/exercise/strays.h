/* Ends the processes that a learner's code has left behind. */
#ifndef EXERCISE_STRAYS_H
#define EXERCISE_STRAYS_H

#include <sys/types.h>

/* Call it before starting the code. */
void strays_prepare(void);

/* Call it when the process that led `group` has ended, and no other child is wanted. */
void strays_end(pid_t group);

#endif
