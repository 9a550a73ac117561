/* Text as a list of lines. All that these return lasts until exit. */
#ifndef HARNESS_LINES_H
#define HARNESS_LINES_H

#include "buffer.h"

#include <stdbool.h>

/* Each line loses its end, whether LF or CRLF, and the blanks before that. */
struct args lines_of(const char *text);

/* Lines `from` up to but not including `to`. */
struct args lines_between(struct args lines, size_t from, size_t to);

/* Each line that is not empty gets `prefix` before it, and every line a newline after it. */
const char *lines_joined(struct args lines, const char *prefix);

/* The text with every `part` in it changed to `by`. */
const char *replaced(const char *text, const char *part, const char *by);

struct args words_of(const char *text);
const char *past_blanks(const char *text);
bool starts_with(const char *text, const char *start);
bool ends_with(const char *text, const char *end);
bool is_listed(struct args list, const char *text);

#endif
