/* A C file, in which declarations can be found by name. */
#ifndef DOCS_SOURCE_H
#define DOCS_SOURCE_H

#include "kit.h"

struct source {
    struct args lines;
    struct args code; /* the same lines without comments, and with empty literals */
};

/* Some lines of the source. None, if `end` is 0. */
struct span {
    size_t first, end;
};

struct source source_read(const char *path);

/* Takes NAME, struct:NAME, or FIRST..LAST for those two and all between them. A declaration comes
 * with the comment above it. */
struct span source_find(const struct source *source, const char *names);

/* The names that those lines declare. */
struct args source_names(const struct source *source, struct span span);

#endif
