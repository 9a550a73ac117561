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
    bool is_mini, on_library;
    struct process *process; /* the copy of the runner that tries it */
};

/* NULL if the scenario does not run on the trial's program. */
static inline const char *declared_outcome(const struct trial *trial) {
    const struct scenario *scenario = trial->scenario;
    const char *outcome = (trial->is_mini ? scenario->mini : scenario->outcomes)[trial->stage - 1];
    return outcome && trial->on_library && scenario->on_library ? scenario->on_library : outcome;
}

enum table_style { NO_TABLE, PLAIN_TABLE, COLOUR_TABLE, MARKDOWN_TABLE };

/* Prints finished trials, which are in order of scenario: a column for each stage, a row for each
 * scenario, and under it a row for mini.c. */
void print_table(const struct trial *trials, size_t count, enum table_style style);

#endif
