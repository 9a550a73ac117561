/* Runs a command, and keeps what it prints with the time at which each piece came. */
#ifndef STEPPER_CAPTURE_H
#define STEPPER_CAPTURE_H

#include "kit.h"

/* Each adds "output" events and an "exit" event to `events`, and returns the command's exit code as
 * run_in_foreground does. */

/* The command writes to a terminal of ours, and its output is passed on. */
int capture_from_terminal(struct command command, struct buffer *events);

/* The command writes to a file, and its output is not passed on. */
int capture_from_file(struct command command, struct buffer *events);

#endif
