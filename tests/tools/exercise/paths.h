/* Names of files, for the instructor's commands. All that these return lasts until exit. */
#ifndef EXERCISE_PATHS_H
#define EXERCISE_PATHS_H

#include "kit.h"

#include <regex.h>

const char *base_name(const char *path);

/* Adds the names in a folder, sorted, without . and .. Returns false if it cannot be read. */
bool list_folder(const char *path, struct args *names);

/* `pattern` is an extended regular expression. It may match anywhere, and in either case. */
bool matches(const char *text, const char *pattern);

/* The same. `groups` gets the places of the whole match and of its first `count - 1` groups. */
bool match_groups(const char *text, const char *pattern, size_t count, regmatch_t *groups);

#endif
