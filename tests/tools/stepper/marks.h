/* Separates a program's output from the marks that the recorder writes into it after each event. */
#ifndef STEPPER_MARKS_H
#define STEPPER_MARKS_H

#include "kit.h"

/* Start with {0}. */
struct marked_text {
    struct buffer bytes; /* add to these */
    size_t taken;
    long long after; /* the time of the last mark that was passed, in nanoseconds */
};

/* Points `output` at the next stretch that has no mark in it, and returns its size. 0 means that
 * more bytes are needed. With `is_whole`, none will come, so half a mark counts as output. */
size_t marks_next_output(struct marked_text *text, bool is_whole, const char **output);

#endif
