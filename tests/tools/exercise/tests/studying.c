/* A learner's commands, on the sample exercise. */
#include "common.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char *studying(void) {
    expect_says(RUNNER("list", "--work=w"), 0, "0.1  -  ");
    expect_says(RUNNER("check", "0.1", "--work=w"), EXIT_USAGE, " start 0.1`");
    expect_says(RUNNER("start", "9.9", "--work=w"), EXIT_USAGE, "no exercise \"9.9\"");
    expect_says(RUNNER("start", "0.1", "--work=w"), 0, "Wrote w/0.1/sample.c");
    expect_says(RUNNER("check", "0.1", "--work=w"), 1, "likely cause: ");
    expect_says(RUNNER("list", "--work=w"), 0, "0.1  started");

    const char *saved = "\xef\xbb\xbf#include \"sample.h\"\r\n"
                        "int larger(int a, int b) { return a > b ? a : b; }";
    const char *answer = temp_file("w/0.1/sample.c", saved);
    expect_says(RUNNER("start", "0.1", "--work=w"), 0, "Kept your w/0.1/sample.c");
    expect_text("the answer", file_text(answer), saved, "start must never overwrite");
    expect_says(RUNNER("check", "0.1", "--work=w"), 0, "0.1 passed: 10 of 10");
    expect_says(RUNNER("list", "--work=w"), 0, "1 of 1 passed");

    temp_file("w/0.1/sample.c", "\nnot C\n");
    expect_says(RUNNER("list", "--work=w"), 0, "0.1  changed");
    expect_says(RUNNER("check", "0.1", "--work=w"), 1, "w/0.1/sample.c:2:");
    file_write(answer, "i\0n\0t\0", 6);
    expect_says(RUNNER("check", "0.1", "--work=w"), 1, "save it as UTF-8");
    temp_file("w/0.1/sample.c", BIG5);
    expect_says(RUNNER("check", "0.1", "--work=w"), 1, "sample.c:2: this // comment ends in byte");
    return OK;
}

static const char *hints_and_solution(void) {
    for (int hint = 1; hint <= 3; hint++) {
        struct process *run = RUNNER("hint", "0.1", "--work=w");
        expect_says(run, 0, format("## Hint %d", hint));
        expect_number("the number of hints shown", occurrences(run->out.data, "## Hint"), 1, NULL);
    }
    expect_says(RUNNER("hint", "0.1", "--work=w"), 0, "That is all of them");
    if (!has_answers()) {
        expect_says(RUNNER("solution", "0.1"), EXIT_USAGE, "student edition");
        return OK;
    }
    struct process *run = RUNNER("solution", "0.1");
    expect_says(run, 0, "misconception");
    put_answer("0.1/sample.c", run->out.data);
    run = RUNNER("check", "0.1", "--work=w");
    expect_says(run, 0, "0.1 passed");
    expect_says(run, 0, "\nThe solution's opening comment is shown");
    expect_lacks("the explanation", run->out.data, " *", NULL);
    return OK;
}

static const char *first_failure_only(void) {
    expect_exit(RUNNER("start", "0.1", "--work=w"), 0, NULL);
    struct process *run = RUNNER("check", "0.1", "--work=w");
    expect_says(run, 1, "ok    first: the first may be the larger\nFAIL  second");
    expect_lacks("what it said", run->out.data, "negative", "it should stop at the first failure");
    expect_says(RUNNER("check", "0.1", "--all", "--work=w"), 1, "FAIL  negative");
    expect_says(RUNNER("check", "0.1", "negative", "--work=w"), 1, "-3 is the smaller");
    expect_says(RUNNER("check", "0.1", "first", "--work=w"), 0, "0.1 part first passed");
    expect_says(RUNNER("list", "--work=w"), 0, "0.1  started");
    expect_says(RUNNER("check", "0.1", "third", "--work=w"), EXIT_USAGE, "first second negative");

    expect_case("much output, many warnings and many errors");
    put_answer("0.1/sample.c",
               sample_with("int c, d, e, f; while (b++ < 99) puts(\"x\"); return -1;"));
    expect_brief_failure(RUNNER("check", "0.1", "--work=w"), "it printed:   x");
    put_answer("0.1/sample.c", repeated("int x = y;\n", 40));
    expect_brief_failure(RUNNER("check", "0.1", "--work=w"), "sample.c:1:");
    return OK;
}

/* The check calls format, note and fclose itself. It would fail if it got the learner's. */
static const char *helpers_names(void) {
    put_answer("0.1/sample.c",
               "#include \"sample.h\"\nint notes = 1;\n"
               "int format(int a, int b) { return a > b; }\n"
               "int fclose(int a) { return a * notes; }\n"
               "int main(void) { return 3; }\n"
               "int larger(int a, int b) { return fclose(format(a, b) ? a : b); }\n");
    expect_says(RUNNER("check", "0.1", "--work=w"), 0, "0.1 passed: 10 of 10");
    return OK;
}

static const char *watching(void) {
    expect_exit(RUNNER("start", "0.1", "--work=w"), 0, NULL);
    struct process *run =
        process_start(runner_command(ARGS("check", "0.1", "--watch", "--work=w"), NULL));
    if (!HAS_LOOP) {
        expect_says(run, EXIT_USAGE, "stage 3's loop");
        return OK;
    }
    process_await_out(run, "Waiting for", 1, NULL);
    must(rename(temp_file("saved", RIGHT), temp_path("w/0.1/sample.c")) == 0, "rename");
    process_await_out(run, "Waiting for", 2, "it missed the save");
    process_signal(run, SIGINT);
    expect_says(run, 0, "0.1 passed");
    expect_number("the failed checks", occurrences(run->out.data, "not yet"), 1, NULL);
    return OK;
}

static const char *debugging(void) {
    put_answer("0.1/sample.c", sample_with("if (a < 0) abort();"));
    struct process *run = RUNNER("debug", "0.1", "--work=w");
    expect_says(run, 0, "/check negative\n");
    if (!find_on_path("gdb"))
        skip("gdb is not installed");
    const char *line = strstr(run->out.data, "\nenv ");
    run = process_run(
        (struct command){"sh", ARGS("-c", line), .input = "bt\n", .watchdog = 60, .is_tool = true});
    if (strstr(run->err.data, "ptrace"))
        skip("this machine does not let gdb trace a process");
    expect_contains("the calls in gdb", run->out.data, "w/0.1/sample.c:2", NULL);
    return OK;
}

static const char *under_valgrind(void) {
    valgrind_add_command(&(struct args){0}); /* which skips where Valgrind cannot be used */
    put_answer("0.1/sample.c", sample_with("p = malloc(4); if (*p == 12345) puts(\"\"); free(p);"));
    struct process *run = RUNNER("check", "0.1", "--valgrind", "--work=w");
    expect_brief_failure(run, "a value that was never set");
    expect_says(run, 1, "w/0.1/sample.c:2: ");
    run = RUNNER("debug", "0.1", "first", "--valgrind", "--work=w");
    expect_contains("Valgrind's own words", run->err.data, "uninitialised", NULL);
    return OK;
}

/* ---- Folders from the first release ---- */

static const char *first_format_work(void) {
    const char *const files[][2] = {{"0.1/sample.c", RIGHT},
                                    {"0.1/.passed", RIGHT},
                                    {"0.1/.hints", "2\n"},
                                    {"0.1/README.md", "# 0.1 An older task\n"},
                                    {"0.1/sample.h", "/* older */\n"}};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        put_answer(files[i][0], files[i][1]);
    expect_says(RUNNER("list", "--work=w"), 0, "0.1  passed");
    expect_says(RUNNER("start", "0.1", "--work=w"), 0, "the one that counts is different");
    expect_says(RUNNER("check", "0.1", "--work=w"), 0, "0.1 passed: 10 of 10");
    for (size_t i = 0; i < COUNT_OF(files); i++)
        expect_text(files[i][0], file_text(temp_path(format("w/%s", files[i][0]))), files[i][1],
                    NULL);
    expect_says(RUNNER("hint", "0.1", "--work=w"), 0, "## Hint 3");
    return OK;
}

static const char *first_format_exercise(void) {
    expect_proof("first-format-index.txt", "0.2");
    return OK;
}

const struct scenario studying_scenarios[] = {
    {"studying", "list, start and check, which never overwrite", studying, ONCE},
    {"hints-and-solution", "hints come one at a time, and a solution compiles", hints_and_solution,
     ONCE},
    {"first-failure-only", "check is brief, and can run one part", first_failure_only, ONCE},
    {"helpers-names", "a helper may have the name of one of ours", helpers_names, ONCE},
    {"watching", "--watch checks again after a save", watching, ONCE},
    {"debugging", "debug gives a command that stops at the crash", debugging, ONCE,
     .is_slow = true},
    {"under-valgrind", "--valgrind finds what ASan cannot", under_valgrind, ONCE, .is_slow = true},
    {"first-format-work", "a work folder from the first release opens", first_format_work, ONCE},
    {"first-format-exercise", "so does an instructor's exercise", first_format_exercise,
     ON_STAGE(5, OK)},
    {0},
};
