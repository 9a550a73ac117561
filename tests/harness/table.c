/* Prints the scenario x stage table. A cell holds the outcome that a run really had. */
#include "trial.h"

#include "expect.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NAME_WIDTH = 24, CELL_WIDTH = 11 };

#define BOLD "1"
#define FAINT "2"
#define RED "1;31"
#define GREEN "32"
#define YELLOW "33"

struct cell {
    const char *text, *colour;
};

bool wants_colour(void) {
    const char *terminal = getenv("TERM"), *refusal = getenv("NO_COLOR");
    return isatty(STDOUT_FILENO) && terminal && strcmp(terminal, "dumb") != 0 &&
           !(refusal && *refusal);
}

/* Green is what the last stage's reference does, and yellow a weakness on the way there. */
static struct cell cell_of(const struct trial *trial) {
    if (trial->process->exit_code == EXIT_SKIP)
        return (struct cell){"skipped", FAINT};
    if (trial->process->exit_code != 0)
        return (struct cell){"FAILED", RED};
    const char *outcome = declared_outcome(trial);
    const char *last = trial->scenario->outcomes[STAGE_COUNT - 1];
    return (struct cell){outcome, !last || strcmp(outcome, last) == 0 ? GREEN : YELLOW};
}

static void print_cell(struct cell cell, int width, enum table_style style) {
    if (style == MARKDOWN_TABLE)
        printf("| %s ", cell.text);
    else if (style == COLOUR_TABLE && cell.colour)
        printf("\033[%sm%-*s\033[0m", cell.colour, width, cell.text);
    else
        printf("%-*s", width, cell.text);
}

/* cells[0] names the row, and cells[N] is for stage N. Those without text are left out. */
static void print_row(const struct cell *cells, const char *about, enum table_style style) {
    int last = STAGE_COUNT;
    while (!cells[last].text)
        last--;
    for (int column = 0; column <= last; column++) {
        int width = column == 0 ? NAME_WIDTH : column < last ? CELL_WIDTH : 0;
        if (cells[column].text)
            print_cell(cells[column], width, style);
    }
    if (style == MARKDOWN_TABLE)
        printf("| %s |", about);
    printf("\n");
}

/* A row with the same text for every stage that was run. */
static void fill_row(struct cell *cells, const char *name, const char *text, const bool *was_run) {
    cells[0] = (struct cell){name, NULL};
    for (int stage = 1; stage <= STAGE_COUNT; stage++)
        cells[stage] = (struct cell){was_run[stage] ? text : NULL, FAINT};
}

static void print_heading(const char *group, const bool *was_run, enum table_style style) {
    struct cell cells[STAGE_COUNT + 1] = {{group, BOLD}};
    for (int stage = 1; stage <= STAGE_COUNT; stage++)
        cells[stage] = (struct cell){was_run[stage] ? format("stage %d", stage) : NULL, BOLD};
    print_row(cells, "what it checks", style);
    if (style == MARKDOWN_TABLE) {
        fill_row(cells, "---", "---", was_run);
        print_row(cells, "---", style);
    }
}

void print_table(const struct trial *trials, size_t count, enum table_style style) {
    bool was_run[STAGE_COUNT + 1] = {false};
    for (size_t i = 0; i < count; i++)
        was_run[trials[i].stage] = true;

    for (size_t i = 0; i < count;) {
        if (i == 0 || trials[i].group != trials[i - 1].group) {
            printf("%s", i == 0 ? "" : "\n");
            print_heading(trials[i].group->name, was_run, style);
        }
        const struct scenario *scenario = trials[i].scenario;
        struct cell cells[STAGE_COUNT + 1];
        const char *name =
            style == MARKDOWN_TABLE ? format("`%s`", scenario->name) : scenario->name;
        bool is_mini = trials[i].is_mini;
        bool is_second_row = i > 0 && trials[i - 1].scenario == scenario;
        fill_row(cells, is_second_row ? "  mini.c" : name, "-", was_run);
        for (; i < count && trials[i].scenario == scenario && trials[i].is_mini == is_mini; i++)
            cells[trials[i].stage] = cell_of(&trials[i]);
        print_row(cells, is_second_row ? "" : scenario->about, style);
    }
}
