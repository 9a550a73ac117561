/* Compares the output that a page shows for one command with the output of several runs of it.
 *
 * Each run that has the right text votes on each time. A time that is close to the page's is a vote
 * for it, and one that is too short is a vote against. One that is too long is no vote at all,
 * because the machine may have been busy. Every time needs more votes for it than against it. */
#ifndef DOCS_MATCH_H
#define DOCS_MATCH_H

#include "kit.h"

#define ELLIPSIS "..." /* a line that stands for any run of lines */

struct leeway {
    bool unordered; /* the lines may come in any order */
    bool loose;     /* every number may differ, times included */
};

enum match { OTHER_TEXT, OTHER_TIMES, SAME }; /* from worst to best */

struct comparison {
    struct leeway leeway;
    struct args shown;
    struct line *lines; /* the same lines, read */
    int **votes;        /* for each time of each line: those for it, less those against it */
    bool has_seen_text;
};

struct comparison comparison_start(const char *shown, struct leeway leeway);
void comparison_add_run(struct comparison *comparison, const char *seen);
enum match comparison_result(const struct comparison *comparison);

/* The first line of the page that has a time with too few votes, or NULL. */
const char *comparison_wrong_line(const struct comparison *comparison);

/* The sum of the times in some output. Of two runs, the one with less was disturbed less. */
double total_time(const char *output);

/* Blank lines at the end of the output do not count, so a page may space its commands out. */
struct args output_lines(const char *output);

#endif
