/* Names of files, patterns, and text that is safe to print. The returned strings are never freed.
 */
#ifndef EXERCISE_TEXT_H
#define EXERCISE_TEXT_H

#include "kit.h"

#include <regex.h>

const char *base_name(const char *path);

/* Adds the names in a folder, sorted, without . and .. Returns false if it cannot be read. */
bool list_folder(const char *path, struct args *names);

/* `pattern` is an extended regular expression. It may match anywhere, and in either case. */
bool matches(const char *text, const char *pattern);

/* The same. `groups` gets the places of the whole match and of its first `count - 1` groups. */
bool match_groups(const char *text, const char *pattern, size_t count, regmatch_t *groups);

/* UTF-8 text stays as it is. A control character, or a byte that is not UTF-8, becomes \xNN. The
 * result lasts until exit. */
const char *printable(const char *text);
const char *printable_lines(const char *text); /* the same, but newlines stay */

const char *joined(struct args items, const char *between);

#endif
