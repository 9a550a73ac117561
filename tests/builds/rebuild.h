/* Builds a copy of the project. A step that fails, fails the test. */
#ifndef BUILDS_REBUILD_H
#define BUILDS_REBUILD_H

#include "kit.h"

/* Copies the project to "the copy" in the temporary folder, and returns its path. */
const char *copy_project(void);

/* The build folder is "build" in the temporary folder. `option` may be NULL. */
void configure(const char *source, const char *option);
void build(const char *target);

/* Runs CTest there, and leaves the judging to the caller. */
struct process *run_ctest(const char *const *args, const char *const *env);

#endif
