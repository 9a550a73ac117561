/* What the runner needs from the machine. Trouble here must never count against a learner. */
#ifndef EXERCISE_MACHINE_H
#define EXERCISE_MACHINE_H

#include "kit.h"

/* Undoes any odd state that this process was started in, and exits with a message if the build has
 * been copied or moved. Call it first, with argv[0]. */
void machine_prepare(const char *invoked_as);

size_t count_cores(void); /* that this process may use */

/* Refuses to go on if the temporary folder is nearly full. Call it before blaming the learner. */
void machine_require_room(void);

/* Makes TMPDIR the first of TMPDIR, /tmp and the build folder that is fit for use, and raises the
 * limits on files. Call it before starting any process. Later calls do nothing. */
void machine_find_room(void);

/* A new, empty folder in there. */
const char *scratch_folder(void);

/* Whether each works now. They are tried once, since tracing or a limit can stop any of them. */
bool has_asan(void);
bool has_leak_sanitizer(void);
bool has_tsan(void);

/* Changes to the environment for running a learner's code: the sanitizers' options, and nothing
 * left over from the learner's shell. Reports go to `log`.PID, or if it is NULL to stderr. */
struct args checking_environment(const char *log);

#endif
