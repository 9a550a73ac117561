/* Builds the list of events that a page holds: a recording's own, and those that the stepper adds.
 * docs/stepper.md describes the second kind. Each event is one line of JSON that ends in a comma.
 * No line has a `<` in it, so none can end the script element that holds them. */
#ifndef STEPPER_EVENTS_H
#define STEPPER_EVENTS_H

#include "kit.h"

void events_add_command(struct buffer *events, const char *title, const char *about,
                        const char *command);
void events_add_exit(struct buffer *events, double seconds, int exit_code);
void events_add_warning(struct buffer *events, const char *text);

/* The bytes were read just now. `after` is the time of the last event before they were printed. */
void events_add_output(struct buffer *events, long long after, const char *bytes, size_t size);

/* Adds the events in the file, and the lines of source that they name. Returns false if there are
 * none. */
bool events_add_recording(struct buffer *events, const char *path);

/* The events as a JSON array. */
const char *events_as_array(const struct buffer *events);

/* ---- capture.c: runs a command, and keeps what it prints ---- */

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
