/* Runs a command, and keeps what it prints with the time at which each piece came. */
#ifndef STEPPER_CAPTURE_H
#define STEPPER_CAPTURE_H

#include "kit.h"

/* The command writes to a terminal of ours. This adds "output" events and an "exit" event to
 * `events`, and returns the exit code as run_in_foreground does. With `passes_on`, the output is
 * also copied to our own. */
int capture_run(struct command command, struct buffer *events, bool passes_on);

/* Output, with the marks that the recorder writes into it at each event. Start with {0}. */
struct marked_text {
    struct buffer bytes; /* add to these */
    size_t taken;
    long long after; /* the time of the last mark that was passed, in nanoseconds */
};

/* Points `output` at the next stretch that has no mark in it, and returns its size. 0 means that
 * more bytes are needed. With `is_whole`, none will come, so half a mark counts as output. */
size_t marks_next_output(struct marked_text *text, bool is_whole, const char **output);

#endif
