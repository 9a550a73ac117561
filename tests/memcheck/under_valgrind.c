/* Runs a program under Valgrind, and fails unless the whole log is clean.
 *
 * `ctest -T memcheck` starts every test through this. A unit test is run under Valgrind. A scenario
 * runner is told to do that to the program that it tests. Any other test is run as it is. */
#include "kit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LOG_OPTION "--log-file="

enum { WATCHDOG_FOR_A_WHOLE_TEST = 120 };

static int run_and_check_log(const char *const *words) {
    setenv("HARNESS_VALGRIND", "1", true);
    expect_set_title(words[0]);
    struct command command = {
        .program = words[0],
        .args = words + 1,
        .env = ARGS("HARNESS_VALGRIND", format("HARNESS_TIME_SCALE=%f", scaled(1))),
        .watchdog = WATCHDOG_FOR_A_WHOLE_TEST,
    };
    expect_set_rerun(
        format("%s %s", shell_quoted(bin_path("under_valgrind")), command_as_typed(command)));
    const struct process *run = process_run(command);
    fwrite(run->out.data, 1, run->out.size, stdout);
    fwrite(run->err.data, 1, run->err.size, stderr);
    return run->signal ? 128 + run->signal : run->exit_code;
}

/* Only the last part of the name is compared, since CTest escapes any spaces in the rest. */
static bool is_unit_test(const char *program) {
    const char *name = strrchr(program, '/'), *list = file_text(UNIT_LIST);
    return name && (strstr(list, format("%s\n", name)) || strstr(list, format("%s \"", name)));
}

static int run_for_ctest(const char *log, const char *const *words) {
    file_write(log, "", 0); /* CTest wants one. A fault shows as a failed test, with its report */
    while (*words && **words == '-')
        words++;
    if (!*words)
        expect_failed("a program after the options", "none", NULL);
    bool is_scenario = words[1] && strcmp(words[1], "--stage") == 0;
    if (!is_scenario && is_unit_test(words[0]))
        return run_and_check_log(words);
    return run_in_foreground(
        (struct command){.program = words[0],
                         .args = words + 1,
                         .env = ARGS(is_scenario ? "HARNESS_VALGRIND=1" : NULL)});
}

int main(int argc, char **argv) {
    const char *const *words = (const char *const *)argv + 1;
    if (argc > 1 && strncmp(words[0], LOG_OPTION, strlen(LOG_OPTION)) == 0)
        return run_for_ctest(words[0] + strlen(LOG_OPTION), words + 1);
    if (argc > 1 && words[0][0] != '-')
        return run_and_check_log(words);
    bool asked = argc > 1 && (strcmp(words[0], "--help") == 0 || strcmp(words[0], "-h") == 0);
    fputs("Usage: under_valgrind PROGRAM [ARGUMENT]...\n"
          "Run PROGRAM under Valgrind, following execv. Exit 1 on any error, any byte still\n"
          "allocated or any descriptor left open, and otherwise as PROGRAM did.\n",
          asked ? stdout : stderr);
    return asked ? EXIT_SUCCESS : 2;
}
