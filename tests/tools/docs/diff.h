/* The difference between two lists of lines. */
#ifndef DOCS_DIFF_H
#define DOCS_DIFF_H

#include "kit.h"

/* Every line of both lists, once. Before it is "-" if only `old` has it, "+" if only `new` has it,
 * and otherwise a space. */
struct args diff_lines(struct args old, struct args new);

#endif
