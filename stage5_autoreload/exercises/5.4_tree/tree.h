/* Watches a folder and everything under it. */
#ifndef EXERCISE_TREE_H
#define EXERCISE_TREE_H

#include "image.h" /* so that st_mtim works on macOS */
#include "periodic.h"
#include "unkind.h" /* lets the check make calls fail */

struct tree;

/* Takes its first look now. `path` lasts as long as the watch, and every path under it is shorter
 * than PATH_MAX. Returns NULL on failure. */
struct tree *tree_watch(struct ioloop *loop, const char *path, int64_t interval,
                        void (*changed)(void));

/* Ends the watch, and leaves nothing open or on the loop. `changed` never calls this. */
void tree_free(struct tree *tree);

#endif
