/* The check starts the learner's program, and looks only at what it does. */
#include "part.h"

#include <string.h>

static void says(void) {
    struct process *run =
        process_run((struct command){.program = learner_program(), .args = ARGS("hello")});
    expect_exit(run, 0, "main does not return 0");
    if (!strstr(run->out.data, "hello"))
        fail_step("its argument", run->out.data, "it does not print its argument");
    if (!ends_with(run->out.data, " hello\n"))
        note_slip(SLIP_WORDING, "a space, hello and a newline", run->out.data, "a wrong format");
}

static void alone(void) {
    struct process *run = process_run((struct command){.program = learner_program()});
    expect_exit(run, 0, "it reads argv[1] though there is none");
}

const struct part parts[] = {
    {"says", says, 8, "it prints its argument", .step = 1},
    {"alone", alone, 2, "it runs without one", .step = 1},
    {0},
};
