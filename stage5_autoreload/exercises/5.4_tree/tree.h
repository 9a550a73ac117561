/* Watches a folder and everything under it. */
#ifndef EXERCISE_TREE_H
#define EXERCISE_TREE_H

#include "image.h"      /* so that st_mtim works on macOS */
#include "loop_stubs.h" /* lets the check make calls fail */
#include "periodic.h"

#include <dirent.h>

struct tree;

/* Takes its first look now. `path` lasts as long as the watch, and every path under it is shorter
 * than PATH_MAX. Returns NULL on failure. */
struct tree *tree_watch(struct ioloop *loop, const char *path, int64_t interval,
                        void (*changed)(void));

/* Ends the watch, and leaves nothing open or on the loop. `changed` never calls this. */
void tree_free(struct tree *tree);

/* The check's stubs. They are the real calls, but the names may come in any order, and a
 * periodic can be made to fail. */
struct dirent *stub_readdir(DIR *entries);
#define readdir(...) stub_readdir(__VA_ARGS__)
#define periodic_new_named(...) (fault_for("malloc") ? NULL : periodic_new_named(__VA_ARGS__))
#define periodic_start_observed(...)                                                               \
    (fault_for("add_timeout") ? -1 : periodic_start_observed(__VA_ARGS__))

#endif
