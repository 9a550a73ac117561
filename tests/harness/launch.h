/* The fork and exec behind process_start. Tests use process.h. */
#ifndef HARNESS_LAUNCH_H
#define HARNESS_LAUNCH_H

#include "process.h"

/* Starts the command in a process group of its own. `log_fd` is for Valgrind, or -1 to do without.
 */
pid_t launch(const struct command *command, int out_fd, int err_fd, int log_fd);

#endif
