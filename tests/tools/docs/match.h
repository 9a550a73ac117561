/* Compares the output that a page shows with the output of a run. */
#ifndef DOCS_MATCH_H
#define DOCS_MATCH_H

#include "kit.h"

#define ELLIPSIS "..." /* a line that stands for any run of lines */

struct leeway {
    bool unordered; /* the lines may come in any order */
    bool loose;     /* every number may differ, and not only times, ports and PIDs */
};

bool output_matches(struct args shown, struct args seen, struct leeway leeway);

#endif
