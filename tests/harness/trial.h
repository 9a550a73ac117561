/* What the parts of the scenario runner share. Tests use runner.h. */
#ifndef HARNESS_TRIAL_H
#define HARNESS_TRIAL_H

#include "process.h"
#include "runner.h"

#include <stddef.h>

/* One scenario on one stage's reference, or on its mini.c. */
struct trial {
    const struct scenario_group *group;
    const struct scenario *scenario;
    int stage;
    bool is_mini;
    struct process *process; /* the copy of the runner that tries it */
};

/* The declared outcomes of the trial's kind of program, one for each stage. */
static inline const char *const *trial_outcomes(const struct trial *trial) {
    return trial->is_mini ? trial->scenario->mini : trial->scenario->outcomes;
}

enum table_style { NO_TABLE, PLAIN_TABLE, COLOUR_TABLE, MARKDOWN_TABLE };

/* Prints finished trials, which are in order of scenario: a column for each stage, a row for each
 * scenario, and under it a row for mini.c. */
void print_table(const struct trial *trials, size_t count, enum table_style style);

#endif
