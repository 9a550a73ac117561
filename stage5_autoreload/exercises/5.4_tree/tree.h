/* Watches a folder and everything under it. */
#ifndef EXERCISE_TREE_H
#define EXERCISE_TREE_H

#include "image.h" /* so that st_mtim works on macOS */
#include "periodic.h"
#include "unkind.h" /* lets the check make calls fail */

#include <dirent.h>

struct tree;

/* Takes its first look now. `path` lasts as long as the watch, and every path under it is shorter
 * than PATH_MAX. Returns NULL on failure. */
struct tree *tree_watch(struct ioloop *loop, const char *path, int64_t interval,
                        void (*changed)(void));

/* Ends the watch, and leaves nothing open or on the loop. `changed` never calls this. */
void tree_free(struct tree *tree);

/* The check's stand-ins. They are the real calls, but the names may come in any order, and a
 * periodic can be made to fail. */
struct dirent *unkind_readdir(DIR *entries);
#define readdir(...) unkind_readdir(__VA_ARGS__)
#define periodic_new_named(...)                                                                    \
    (unkind_refuses(UNKIND_MEMORY) ? NULL : periodic_new_named(__VA_ARGS__))
#define periodic_start_observed(...)                                                               \
    (unkind_refuses(UNKIND_TASK) ? -1 : periodic_start_observed(__VA_ARGS__))

#endif
