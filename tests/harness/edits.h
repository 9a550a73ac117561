/* Deliberate bugs, each written as a small change to a file that is right. A list of them reads:
 *
 *     * what the bug is
 *     @ the file to change, where that is not plain
 *     ! what must catch it
 *     - text that is in the file just once; any run of blanks matches any other
 *     + what takes its place, if anything
 *
 * There may be several lines of each of the last two, and several such changes to one bug. Lines
 * that start with anything else are comments. A fault in the list fails the test. */
#ifndef HARNESS_EDITS_H
#define HARNESS_EDITS_H

#include "buffer.h"

struct edit {
    const char *name, *file, *catcher;
    struct args before, after; /* one of each for each change */
    struct edit *next;
};

struct edit *edits_read(const char *path);

/* Returns the text with the bug in it. */
const char *edit_apply(const struct edit *edit, const char *text);

#endif
