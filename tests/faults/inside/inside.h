/* What the wrappers share. With --wrap=recv, the linker sends every call of recv to __wrap_recv,
 * and a call of __real_recv to libc. Calls that libc makes within itself are not affected. */
#ifndef FAULTS_INSIDE_H
#define FAULTS_INSIDE_H

#include "protocol.h"

#include <stdbool.h>

/* Begins a wrapper's definition. CMakeLists.txt looks for this at the start of a line. */
#define WRAP(type, name, ...)                                                                      \
    type __real_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__)

/* Counts one call. Returns 0 to let it through, or else the planned result, also left in errno. */
int fault(const char *call);

/* The same, for a call that in its present state cannot give the result `impossible`. */
int fault_except(const char *call, int impossible);

/* Writes a note on standard error. glibc's dprintf would race with another thread's fflush(NULL).
 */
__attribute__((format(printf, 1, 2))) void tell(const char *pattern, ...);

/* Puts what is left of the plan in the environment, for the program that execv starts. */
void hand_on_plan(void);

/* While this is set, the thread's calls are not the stage's (gcov's, say) and are left alone. */
extern _Thread_local bool off_duty;

#endif
