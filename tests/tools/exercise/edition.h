/* What is copied into an edition, and how its pages change. */
#ifndef EXERCISE_EDITION_H
#define EXERCISE_EDITION_H

#include "assignment.h"

struct edition {
    const char *folder;
    const struct assignment *assignment;
    bool has_hidden_parts; /* only an autograder's does */
};

/* export.c. `name` is a path from the top of the checkout. */
bool is_for_teachers(const char *name);

/* edition_pages.c. Rewrites a Markdown page of the edition, so that it needs nothing that was left
 * out. Call it when everything has been copied. */
void mend_page(const struct edition *edition, const char *name);

#endif
