/* The check starts the learner's program, and looks only at what it does. */
#include "part.h"

static void says(void) {
    struct process *run =
        process_run((struct command){.program = learner_program(), .args = ARGS("hello")});
    expect_exit(run, 0, "main does not return 0");
    expect_contains("its output", run->out.data, " hello\n", "it does not print its argument");
}

const struct part parts[] = {
    {"says", says, 10, "it prints its argument", .step = 1},
    {0},
};
