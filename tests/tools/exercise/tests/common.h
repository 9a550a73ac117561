/* What the tests of bin/exercise share. They use it as a learner and an instructor would, on the
 * sample exercise and labs, with the work folder w/. */
#ifndef EXERCISE_TESTS_COMMON_H
#define EXERCISE_TESTS_COMMON_H

#include "engine.h"

#define SAMPLES CHECKOUT "/tests/tools/exercise"
#define ONCE ON_STAGE(1, OK)
#define SLOW ONCE, .is_slow = true

/* Right answers. In CLOCK and LATER, `first` is code that runs first, on line 2. */
#define RIGHT "#include \"sample.h\"\nint larger(int a, int b) { return a > b ? a : b; }\n"
#define UNITS                                                                                      \
    "#include \"units.h\"\nint64_t to_nanoseconds(int64_t s, long n) { return s * 1000000000 + "   \
    "n; }\n"
#define CLOCK(first)                                                                               \
    "#include <stdio.h>\n#include <stdlib.h>\n#include <time.h>\n#include \"clock.h\"\n"           \
    "#include \"units.h\"\nint64_t ioloop_clock(void) {\n#line 2\n" first "\n"                     \
    "struct timespec t; clock_gettime(CLOCK_MONOTONIC, &t);\n"                                     \
    "return to_nanoseconds(t.tv_sec, t.tv_nsec); }\n"

#define LATER(first)                                                                               \
    "#include <stdio.h>\n#include <stdlib.h>\n#include \"clock.h\"\n"                              \
    "int main(int argc, char **argv) {\n#line 2\n" first "\n"                                      \
    "printf(\"%d %s\\n\", ioloop_clock() > 0, argv[argc - 1]); }\n"

/* A right answer, but its comment ends in a Big5 character whose second byte is a backslash. */
#define BIG5                                                                                       \
    "#include \"sample.h\"\n// \xa5\\\r\nint larger(int a, int b) { return a > b ? a : b; }\n"

/* It earns 6 of the 10 points of 0.1. */
#define HALF_RIGHT                                                                                 \
    "#include \"sample.h\"\nint larger(int a, int b) { return a * a > b * b ? a : b; }\n"

/* A right answer to 0.1, but for `code`, which runs first, on line 2. It may use the pointer p. */
const char *sample_with(const char *code);

/* As temp_file, but it makes the folders on the way. */
const char *put(const char *path, const char *text);

struct command runner_command(const char *const *args, const char *const *env);
#define RUNNER(...) process_run(runner_command(ARGS(__VA_ARGS__), NULL))

void expect_says(struct process *run, int code, const char *part);
void expect_brief_failure(struct process *run, const char *part); /* in under 20 lines */
void expect_proof(const char *index, const char *id);

void need_asan(void); /* skips if it does not work */

extern const struct scenario studying_scenarios[], cause_scenarios[], grading_scenarios[],
    edition_scenarios[];

#endif
