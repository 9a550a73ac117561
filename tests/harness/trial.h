/* What the parts of the scenario runner share. Tests use runner.h. */
#ifndef HARNESS_TRIAL_H
#define HARNESS_TRIAL_H

#include "process.h"
#include "runner.h"

#include <stddef.h>

/* One scenario on one stage. */
struct trial {
    const struct scenario_group *group;
    const struct scenario *scenario;
    int stage;
    struct process *process; /* the copy of the runner that tries it */
};

enum table_style { NO_TABLE, PLAIN_TABLE, COLOUR_TABLE, MARKDOWN_TABLE };

/* Prints finished trials, which are in order of scenario: a row a scenario, a column a stage. */
void print_table(const struct trial *trials, size_t count, enum table_style style);

#endif
