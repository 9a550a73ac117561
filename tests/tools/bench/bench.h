/* The benchmarks that main.c can run, and what they share. */
#ifndef BENCH_H
#define BENCH_H

#include "kit.h"

/* ---- contest.c: several entrants do the same work. They take turns, round after round, so that a
 * slow spell of the machine falls on all of them. The first entrant is ours. ---- */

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

/* ---- plot.c: a contest at 10, 100, 1,000 and 10,000 of something, on logarithmic axes ---- */

enum { STEPS = 4 };

int step_size(size_t step);
const char *step_label(size_t step);

struct plot {
    const char *title, *across;
    struct contest contests[STEPS]; /* with the entrants in one order; the last may drop out */
};

/* There is a panel for each figure, with a line for each of the first four entrants. */
void plot_write(const struct plot *plot, const char *path);

/* ---- The benchmarks ---- */

extern const char *svg_folder; /* where the plots go, or NULL */

/* loops.c: the loop beside other loops. */
void bench_chain(void), bench_timeouts(void), bench_callbacks(void), bench_wake(void),
    bench_punctuality(void), bench_backends(void);

/* fetchers.c: the stages beside curl, and beside each other. */
void bench_urls(void), bench_body(void), bench_scaling(void);

/* servers.c: the example servers beside nginx and Tornado. */
void bench_requests(void), bench_connections(void), bench_reload(void);

/* The full name of a Python that has Tornado, or NULL. */
const char *find_python_with_tornado(void);

/* Starts a server that says where it listens, as ours do. Stop it with process_stop. */
struct served start_server(const char *program, const char *const *args);

#endif
