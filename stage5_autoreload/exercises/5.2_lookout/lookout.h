/* Tells whether a file has changed. */
#ifndef EXERCISE_LOOKOUT_H
#define EXERCISE_LOOKOUT_H

#include "image.h"      /* so that st_mtim and st_ctim work on macOS */
#include "loop_stubs.h" /* lets the check make calls fail */

#include <stdbool.h>
#include <sys/stat.h>

struct lookout;

/* The file exists, and `path` lasts as long as the lookout. If it is a symbolic link, the file is
 * the one that it leads to. A program may have several lookouts. Returns NULL on failure. */
struct lookout *lookout_new(const char *path);

/* Whether the file is another version than when it was last seen, by this call or by lookout_new.
 * It is one if its mtime differs at all, or its length does, or the path leads to another file. You
 * may go by the ctime in place of the mtime, and may assume that all files are on one disk. Reading
 * a file does not change it. Other changes, such as new permissions, may count or not. While it is
 * missing, the answer is false. */
bool lookout_changed(struct lookout *lookout);

void lookout_free(struct lookout *lookout);

/* The real call, but the check moves the clock that sets st_ctim. */
int stat_on_own_clock(const char *path, struct stat *info);
#define stat(...) stat_on_own_clock(__VA_ARGS__)

#endif
