/* Runs a table of scenarios. Any test program can have its own:
 *
 *     static const char *answers(void) { ...expectations...; return OK; }
 *     static const struct scenario hello[] = {
 *         {"answers", "a GET gets 200", answers, ON_STAGE(3, OK), .program = "hello_server"},
 *         {0}};
 *     int main(int argc, char **argv) {
 *         return run_scenarios(argc, argv, (const struct scenario_group[]){{"hello", hello}, {0}});
 *     }
 *
 * In CMake, add_scenario_tests(TARGET) then makes a test of each scenario on each of its stages. */
#ifndef HARNESS_RUNNER_H
#define HARNESS_RUNNER_H

#include <stdbool.h>

enum { STAGE_COUNT = 5 };

/* An outcome is a word or two for what a program did. This is the usual one. */
#define OK "ok"

/* Short ways to declare outcomes. A stage without one does not run the scenario. */
#define EVERY_STAGE(outcome) .outcomes = {outcome, outcome, outcome, outcome, outcome}
#define EVERY_MINI(outcome) .mini = {outcome, outcome, outcome, outcome, outcome}
#define ON_STAGE(stage, outcome) .outcomes = {[(stage)-1] = (outcome)}

struct scenario {
    const char *name; /* lower-case letters, digits, '-' and '_' */
    const char *about;
    const char *(*run)(void); /* has a process to itself, and returns the outcome that it saw */
    const char *outcomes[STAGE_COUNT];
    const char *cause;             /* the likely cause of another outcome than the declared one */
    const char *program;           /* a name for bin_path, if not the stage's own program */
    bool is_slow;                  /* run only by name, by --full and by `ctest -C full` */
    const char *mini[STAGE_COUNT]; /* the outcomes of the stages' mini.c, for those that run it */
    const char *on_library;        /* mini.c's outcome on the library, if that is different */
};

struct scenario_group {
    const char *name;
    const struct scenario *scenarios; /* ends with {0} */
};

/* The whole of main. `groups` ends with {0}. */
int run_scenarios(int argc, char **argv, const struct scenario_group *groups);

/* For the scenario that is running. */
const char *tested_program(void); /* a full path */
int tested_stage(void);
bool tested_is_mini(void);
bool is_declared(const char *outcome); /* for this stage */

/* The full path of a stage's own program. */
const char *stage_program(int stage);

/* Whether standard output is a terminal that takes colour, and NO_COLOR is not set. */
bool wants_colour(void);

#endif
