/* For a task that must be done without periodic.h: starting a periodic fails the check. */
#ifndef EXERCISE_NO_PERIODIC_H
#define EXERCISE_NO_PERIODIC_H

#include "periodic.h"

/* NOLINTNEXTLINE(readability-redundant-declaration): a learner's file does not see expect.h */
_Noreturn void expect_failed(const char *expected, const char *seen, const char *cause);

#undef periodic_start
#define periodic_start(periodic)                                                                   \
    ((void)(periodic),                                                                             \
     expect_failed("no use of periodic.h", "a call of periodic_start",                             \
                   "the task is to do this with the loop's own timeouts"),                         \
     -1)

#endif
