/* The same contest at 10, 100, 1,000 and 10,000 of something, drawn with logarithmic axes. */
#ifndef BENCH_PLOT_H
#define BENCH_PLOT_H

#include "contest.h"

enum { STEPS = 4 };

int step_size(size_t step);
const char *step_label(size_t step);

struct plot {
    const char *title, *across;
    struct contest contests[STEPS]; /* with the entrants in one order; the last may drop out */
};

/* There is a panel for each figure, with a line for each of the first four entrants. */
void plot_write(const struct plot *plot, const char *path);

#endif
