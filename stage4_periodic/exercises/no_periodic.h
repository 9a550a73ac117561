/* For a task that must be done without periodic.h: starting a periodic fails the check. */
#ifndef EXERCISE_NO_PERIODIC_H
#define EXERCISE_NO_PERIODIC_H

#include "periodic.h"

int forbidden_periodic_start(struct periodic *periodic);
#undef periodic_start
#define periodic_start forbidden_periodic_start

#endif
