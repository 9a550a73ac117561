/* A contest has several entrants do the same work. They take turns, round after round, so that a
 * slow spell of the machine falls on all of them. The first entrant is ours. */
#ifndef BENCH_CONTEST_H
#define BENCH_CONTEST_H

#include "kit.h"

enum { ENTRANTS_MAX = 6, FIGURES_MAX = 3, ROUNDS_MAX = 21 };

struct entrant {
    const char *name;
    const char *program; /* NULL if it is not installed, and then it is skipped */
    struct args args;
    int rounds;                 /* if it is too slow for the contest's number */
    int round;                  /* the one under way, from 0 */
    double median[FIGURES_MAX]; /* the result */
};

struct contest {
    const char *title;
    const char *units[FIGURES_MAX]; /* one for each figure that a run gives; less is better */
    void (*run)(const struct entrant *entrant, double figures[FIGURES_MAX]);
    int rounds;
    struct entrant entrants[ENTRANTS_MAX];
    size_t count;
};

struct entrant *contest_enter(struct contest *contest, const char *name, const char *program,
                              const char *const *args);

/* Shows progress on standard error, and prints rows of a Markdown table on standard output. */
void contest_print_heading(void);
void contest_hold(struct contest *contest);

/* Runs a program to a successful end, and reads the numbers that it prints. */
void run_for_figures(struct command command, double figures[FIGURES_MAX]);

#endif
