/* Runs one part of a check on an answer. */
#ifndef EXERCISE_RUN_PART_H
#define EXERCISE_RUN_PART_H

#include "finding.h"

/* How to run it. */
struct conditions {
    enum sanitizer sanitizer;
    bool valgrind;
    double hang_seconds; /* if it is not 0, a hang is expected, and this is the time allowed */
};

/* Builds what the part needs, and fills in the command that runs it. A part that is made of
 * scenarios runs just the finding's `scenario`, if it has one. False: the build has an obstacle. */
bool command_for_part(struct build *build, const struct finding *finding,
                      struct conditions conditions, struct command *command);

/* Fills in the finding. False: the build has an obstacle. */
bool run_part(struct build *build, struct finding *finding, struct conditions conditions);

#endif
