/* Runs the rounds of a contest, and reports each entrant's median, range and ratio. */
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_RUN = 600 };

struct entrant *contest_enter(struct contest *contest, const char *name, const char *program,
                              const char *const *args) {
    must(contest->count < ENTRANTS_MAX, "enter another");
    struct entrant *entrant = &contest->entrants[contest->count++];
    *entrant = (struct entrant){.name = name, .program = program, .rounds = contest->rounds};
    args_add_all(&entrant->args, args);
    return entrant;
}

void run_for_figures(struct command command, double figures[FIGURES_MAX]) {
    command.is_tool = true;
    command.watchdog = LONGEST_RUN;
    struct process *run = process_run(command);
    expect_exit(run, 0, NULL);
    char *rest = run->out.data;
    expect_true(run->out.size > 0, "a figure", NULL);
    for (size_t i = 0; i < FIGURES_MAX; i++)
        figures[i] = strtod(rest, &rest);
}

static int ascending(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static const char *rounded(double value) {
    return format("%.*f", value >= 100 || value == 0 ? 0 : value >= 10 ? 1 : 2, value);
}

void contest_print_heading(void) {
    printf("| Work | Unit | Who | Median | Range | Runs | Ratio to the first |\n"
           "|---|---|---|--:|--:|--:|--:|\n");
}

static void report(struct contest *contest, size_t who, size_t figure, double *samples) {
    struct entrant *entrant = &contest->entrants[who];
    printf("| %s | %s | %s ", who == 0 && figure == 0 ? contest->title : "",
           who == 0 ? contest->units[figure] : "", entrant->name);
    if (!entrant->program) {
        printf("| skipped: not installed | | | |\n");
        return;
    }
    qsort(samples, (size_t)entrant->rounds, sizeof *samples, ascending);
    double median = entrant->median[figure] = samples[entrant->rounds / 2];
    double first = contest->entrants[0].median[figure];
    printf("| %s | %s to %s | %d | %s |\n", rounded(median), rounded(samples[0]),
           rounded(samples[entrant->rounds - 1]), entrant->rounds,
           who > 0 && first > 0 ? format("%s×", rounded(median / first)) : "");
}

void contest_hold(struct contest *contest) {
    double samples[FIGURES_MAX][ENTRANTS_MAX][ROUNDS_MAX] = {0};
    must(contest->rounds <= ROUNDS_MAX, "hold so many rounds");
    fprintf(stderr, "%s ", contest->title);
    for (int round = 0; round < contest->rounds; round++) {
        for (size_t who = 0; who < contest->count; who++) {
            struct entrant *entrant = &contest->entrants[who];
            entrant->round = round;
            double figures[FIGURES_MAX] = {0};
            if (entrant->program && round < entrant->rounds)
                contest->run(entrant, figures);
            for (size_t figure = 0; figure < FIGURES_MAX; figure++)
                samples[figure][who][round] = figures[figure];
        }
        fputc('.', stderr);
    }
    fputc('\n', stderr);
    for (size_t figure = 0; figure < FIGURES_MAX && contest->units[figure]; figure++) {
        for (size_t who = 0; who < contest->count; who++)
            report(contest, who, figure, samples[figure][who]);
    }
    fflush(stdout);
}
