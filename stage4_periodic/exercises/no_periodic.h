/* For a task that must be done without periodic.h: starting a periodic fails the check. */
#ifndef EXERCISE_NO_PERIODIC_H
#define EXERCISE_NO_PERIODIC_H

struct periodic;

#define periodic_start forbidden_periodic_start
int periodic_start(struct periodic *periodic);

#endif
