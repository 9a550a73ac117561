/* Tells whether a file has changed. */
#ifndef EXERCISE_LOOKOUT_H
#define EXERCISE_LOOKOUT_H

#include "image.h" /* only so that st_mtim and st_ctim work on macOS */

#include <stdbool.h>

struct lookout;

/* The file exists, and `path` lasts as long as the lookout. Returns NULL on failure. */
struct lookout *lookout_new(const char *path);

/* Whether the file is another version than when it was last seen, by this call or by lookout_new.
 * While it is missing, the answer is false. */
bool lookout_changed(struct lookout *lookout);

void lookout_free(struct lookout *lookout);

#endif
