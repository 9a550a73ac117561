/* A learner's commands, on the sample exercise and the sample labs. */
#include "common.h"

#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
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
    expect_says(RUNNER("check", "0.1", "--work=w"), 1, "sample.c:2: a Big5");
    return OK;
}

static const char *hints_and_solution(void) {
    for (int hint = 1; hint <= 3; hint++) {
        struct process *run = RUNNER("hint", "0.1", "--work=w");
        expect_says(run, 0, format("## Hint %d", hint));
        expect_number("the number of hints shown", occurrences(run->out.data, "## Hint"), 1, NULL);
    }
    expect_says(RUNNER("hint", "0.1", "--work=w"), 0, "That is all of them");
    struct process *run = RUNNER("solution", "0.1");
    expect_says(run, 0, "misconception");
    put("w/0.1/sample.c", run->out.data);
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
    put("w/0.1/sample.c", sample_with("int c, d, e, f; while (b++ < 99) puts(\"x\"); return -1;"));
    expect_brief_failure(RUNNER("check", "0.1", "--work=w"), "it printed:   x");
    put("w/0.1/sample.c", repeated("int x = y;\n", 40));
    expect_brief_failure(RUNNER("check", "0.1", "--work=w"), "sample.c:1:");
    return OK;
}

/* The check calls format, note and fclose itself. It would fail if it got the learner's. */
static const char *helpers_names(void) {
    put("w/0.1/sample.c", "#include \"sample.h\"\nint notes = 1;\n"
                          "int format(int a, int b) { return a > b; }\n"
                          "int fclose(int a) { return a * notes; }\n"
                          "int main(void) { return 3; }\n"
                          "int larger(int a, int b) { return fclose(format(a, b) ? a : b); }\n");
    expect_says(RUNNER("check", "0.1", "--work=w"), 0, "0.1 passed: 10 of 10");
    return OK;
}

/* A verdict does not come from the words that were printed. */
static const char *misleading_words(void) {
    put("w/0.1/sample.c", sample_with("puts(\"skip  this\");"));
    expect_says(RUNNER("check", "0.1", "--work=w"), 0, "ok    second");
    put("w/0.1/sample.c", sample_with("if (a < 0) abort(); // a hang-up"));
    struct process *run = RUNNER("debug", "0.1", "--work=w");
    expect_says(run, 0, "/check negative\n");
    expect_lacks("what it said", run->out.data, "When it hangs", NULL);
    return OK;
}

static const char *watching(void) {
    expect_exit(RUNNER("start", "0.1", "--work=w"), 0, NULL);
    struct process *run =
        process_start(runner_command(ARGS("check", "0.1", "--watch", "--work=w"), NULL));
    process_await_out(run, "Waiting for", 1, NULL);
    must(rename(temp_file("saved", RIGHT), temp_path("w/0.1/sample.c")) == 0, "rename");
    process_await_out(run, "Waiting for", 2, "it missed the save");
    process_signal(run, SIGINT);
    expect_says(run, 0, "0.1 passed");
    expect_number("the failed checks", occurrences(run->out.data, "not yet"), 1, NULL);
    return OK;
}

static const char *debugging(void) {
    put("w/0.1/sample.c", sample_with("if (a < 0) abort();"));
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
    put("w/0.1/sample.c", sample_with("p = malloc(4); if (*p == 12345) puts(\"\"); free(p);"));
    struct process *run = RUNNER("check", "0.1", "--valgrind", "--work=w");
    expect_brief_failure(run, "a value that was never set");
    expect_says(run, 1, "w/0.1/sample.c:2: ");
    run = RUNNER("debug", "0.1", "first", "--valgrind", "--work=w");
    expect_contains("Valgrind's own words", run->err.data, "uninitialised", NULL);
    return OK;
}

/* ---- Folders from the first release ---- */

static const char *first_format_work(void) {
    const char *const files[][2] = {{"w/0.1/sample.c", RIGHT},
                                    {"w/0.1/.passed", RIGHT},
                                    {"w/0.1/.hints", "2\n"},
                                    {"w/0.1/README.md", "# 0.1 An older task\n"},
                                    {"w/0.1/sample.h", "/* older */\n"}};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        put(files[i][0], files[i][1]);
    expect_says(RUNNER("list", "--work=w"), 0, "0.1  passed");
    expect_says(RUNNER("start", "0.1", "--work=w"), 0, "the one that counts is different");
    expect_says(RUNNER("check", "0.1", "--work=w"), 0, "0.1 passed: 10 of 10");
    for (size_t i = 0; i < COUNT_OF(files); i++)
        expect_text(files[i][0], file_text(temp_path(files[i][0])), files[i][1], NULL);
    expect_says(RUNNER("hint", "0.1", "--work=w"), 0, "## Hint 3");
    return OK;
}

static const char *first_format_exercise(void) {
    expect_proof("first-format-index.txt", "0.2");
    return OK;
}

/* ---- Labs ---- */

static const char *steps(void) {
    struct process *run = RUNNER("start", "lab0", "--work=w");
    expect_says(run, 0, "## Step 1: Nanoseconds");
    expect_says(run, 0, "Wrote w/lab0/clock.h");
    expect_lacks("what it said", run->out.data, "Step 2", NULL);
    expect_lacks("what it said", run->out.data, "<!--", NULL);
    expect_lacks("the copy of the task", file_text(temp_path("w/lab0/README.md")), "<!--", NULL);
    expect_brief_failure(RUNNER("check", "lab0", "--work=w"), "FAIL  step 1: Nanoseconds");
    expect_says(RUNNER("hint", "lab0", "--work=w"), 0, "How many nanoseconds");

    put("w/lab0/units.c", UNITS);
    expect_says(RUNNER("check", "lab0", "1", "--work=w"), 0, "lab0 step 1 passed");
    run = RUNNER("check", "lab0", "--work=w");
    expect_brief_failure(run, "ok    step 1: Nanoseconds\nFAIL  step 2: The clock");
    expect_lacks("what it said", run->out.data, "step 3", "it should stop at the first failure");
    expect_says(run, 1, "Step 1 is done. Read step 2 with `");
    expect_says(RUNNER("check", "lab0", "--work=w"), 1, "For help: ");
    expect_says(RUNNER("list", "--work=w"), 0, "started  1 of 3 steps");
    expect_says(RUNNER("task", "lab0", "--work=w"), 0, "## Step 2");
    expect_says(RUNNER("hint", "lab0", "--work=w"), 0, "man clock_gettime");
    expect_says(RUNNER("hint", "lab0", "1", "--work=w"), 0, "## Hint 2");
    expect_says(RUNNER("check", "lab0", "4", "--work=w"), EXIT_USAGE, "steps 1 to 3");

    put("w/lab0/clock.c", CLOCK(""));
    expect_says(RUNNER("check", "lab0", "--work=w"), 0, "lab0 passed: 3 of 3 steps, 10 of 10");
    expect_says(RUNNER("list", "--work=w"), 0, "passed   3 of 3 steps");
    return OK;
}

static const char *optional_step(void) {
    put("w/lab0/units.c", UNITS);
    put("w/lab0/clock.c", replaced(CLOCK(""), "MONOTONIC", "REALTIME"));
    expect_brief_failure(RUNNER("check", "lab0", "--work=w"), "skip lab0 2` passes over it");
    expect_says(RUNNER("skip", "lab0", "1", "--work=w"), EXIT_USAGE, "(optional)");
    expect_says(RUNNER("skip", "lab0", "--work=w"), 0, "Step 2 is skipped");
    expect_says(RUNNER("task", "lab0", "--work=w"), 0, "## Step 3");
    expect_says(RUNNER("check", "lab0", "--work=w"), 0, "lab0 passed: 2 of 3 steps, 7 of 10");
    expect_says(RUNNER("list", "--work=w"), 0, "passed   2 of 3 steps");
    expect_says(RUNNER("grade", "w", "--only=lab0"), 0, " 7 of 10");

    expect_case("the learner comes back to it");
    put("w/lab0/clock.c", CLOCK(""));
    expect_says(RUNNER("check", "lab0", "2", "--work=w"), 0, "step 2 passed");
    expect_says(RUNNER("check", "lab0", "--work=w"), 0, "3 of 3 steps, 10 of 10");
    return OK;
}

static const char *cost_of_mistakes(void) {
    const char *const cases[][2] = {
        {LATER("if (argc == 1) return 1;"), "8 of 10. Failed: alone."},
        {LATER("if (argc > 1) return !puts(argv[1]);"), "9 of 10. Failed: says (wording)."},
        {LATER("if (argc > 1) return 0;"), "0 of 10. Failed: says (costs step 1)."},
        {LATER("if (argc == 1) abort();"), "0 of 10. Failed: alone (costs step 1)."}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (strstr(cases[i][0], "abort"))
            need_asan();
        put("w/capstone0/later.c", cases[i][0]);
        expect_says(RUNNER("grade", "w", "--only=capstone0"), 0, cases[i][1]);
    }
    return OK;
}

static const char *solution_by_step(void) {
    expect_says(RUNNER("solution", "lab0"), EXIT_USAGE, "units.c");
    struct process *run = RUNNER("solution", "lab0", "1", "clock.c");
    expect_says(run, 0, "{\n    return time(NULL) * SECOND;\n}\n");
    run = RUNNER("solution", "lab0", "clock.c");
    expect_lacks("the solution", run->out.data, "from step", NULL);
    put("w/lab0/clock.c", run->out.data);
    put("w/lab0/units.c", RUNNER("solution", "lab0", "units.c")->out.data);
    expect_says(RUNNER("check", "lab0", "2", "--work=w"), 0, "step 2 passed");
    return OK;
}

static const char *harness_step(void) {
    put("w/lab0/units.c", UNITS);
    put("w/lab0/clock.c", CLOCK("static int calls; if (calls++) exit(9);"));
    struct process *run = RUNNER("check", "lab0", "--work=w");
    expect_brief_failure(run, "FAIL  step 3");
    expect_number("the scenarios reported", occurrences(run->out.data, "scenario:"), 1, NULL);
    need_asan();
    put("w/lab0/clock.c", CLOCK("static int calls; if (calls++) abort();"));
    expect_brief_failure(RUNNER("check", "lab0", "3", "--work=w"), "w/lab0/clock.c:2: ");
    return OK;
}

static void expect_runs(const char *says, bool on_own_clock) {
    struct process *run = RUNNER("run", "capstone0", "--work=w", "--help");
    expect_says(run, 0, "1 --help\n");
    expect_contains("its standard error", run->err.data, says, NULL);
    expect_number("whether the learner's clock ran", strstr(run->err.data, "tick") != NULL,
                  on_own_clock, NULL);
}

static const char *running(void) {
    put("w/capstone0/later.c", LATER(""));
    put("w/lab0/units.c", UNITS);
    put("w/lab0/clock.c", CLOCK("if (getenv(\"EXERCISE_INDEX\") && "
                                "!getenv(\"EXERCISE_VERDICT\")) fputs(\"tick\", stderr);"));
    expect_runs("lab0: the reference, because yours has not passed", false);
    expect_says(RUNNER("check", "lab0", "--work=w"), 0, "runs stage1_blocking on your code");
    expect_runs("lab0: your code", true);

    struct process *run =
        RUNNER("--work=w", "run", "lab0", "stage1_blocking", "-m", "9", "https://localhost/");
    expect_exit(run, 1, "the fetcher's own exit code should come through");
    expect_contains("its standard error", run->err.data, "TLS", NULL);

    put("w/lab0/units.c", UNITS "\n");
    expect_runs("lab0: the reference, because yours has changed", false);
    expect_says(RUNNER("run", "0.1", "--work=w"), EXIT_USAGE, "no program");
    expect_says(RUNNER("run", "lab0", "--work=w", "--out"), EXIT_USAGE, "--out needs");
    run = RUNNER("run", "lab0", "--work=w", "--out=run.html", "--version");
    expect_exit(run, 1, "stage 1 has no selector, so there is nothing to record");
    expect_contains("its standard error", run->err.data, "stepper: ", NULL);
    return OK;
}

static const char *black_box(void) {
    expect_exit(RUNNER("start", "capstone0", "--work=w"), 0, NULL);
    expect_brief_failure(RUNNER("check", "capstone0", "--work=w"), "no function named main");
    need_asan();
    const char *const cases[][2] = {
        {LATER("char *volatile p = malloc(1); free(p); puts(p);"), "after it was freed"},
        {LATER("int *volatile p = 0; *p = 1;"), "a null pointer"},
        {LATER("for (char *volatile p = 0; argc < 9; argc++) p = malloc(1 + !p); argc = 2;"),
         "a leak"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_case("%s", cases[i][1]);
        put("w/capstone0/later.c", cases[i][0]);
        struct process *run = RUNNER("check", "capstone0", "--work=w");
        expect_brief_failure(run, cases[i][1]);
        expect_says(run, 1, "w/capstone0/later.c:2: ");
    }
    return OK;
}

static const char *black_box_hang(void) {
    need_asan();
    put("w/capstone0/later.c", LATER("while (argc) continue;"));
    struct process *run = RUNNER("check", "capstone0", "--work=w");
    expect_brief_failure(run, "a hang");
    if (!file_exists("/proc/self/task"))
        skip("only Linux can find the program among the check's children");
    expect_says(run, 1, "w/capstone0/later.c:2: ");
    return OK;
}

/* ---- The real labs ---- */

static struct command on_real_labs(const char *const *args) {
    return runner_command(args, ARGS("EXERCISE_INDEX"));
}

/* Puts in w/ the work of a learner who has done the lab up to this step. */
static void do_lab(const char *id, int step, step_set skipped) {
    if (!file_exists(RECIPES "/lab5.txt"))
        skip("this needs all the stages");
    expect_case("%s, after step %d", id, step);
    const struct exercise *lab = exercise_named(id);
    struct args solutions = files_in(lab, exercise_file(lab, "answers"));
    for (size_t i = 0; i < solutions.count; i++)
        put(format("w/%s/%s", id, lab->files.items[i]),
            solution_at_step(file_text(solutions.items[i]), step, skipped));
}

#define RUN_LAB(id, ...) on_real_labs(ARGS("run", id, "--work=w", __VA_ARGS__))

/* Each is run after the first step whose text asks for it. */
static const char *chapter_programs(void) {
    do_lab("lab2", 2, 0);
    const char *url = server_url(server_start(), "/up");
    expect_says(process_run(RUN_LAB("lab2", "mini", "--out", "run.html", url)), 0, "/up\n");
    expect_contains("the page", file_text(temp_path("run.html")), "/stage2_selector/mini.c", NULL);

    do_lab("lab3", 2, 0);
    struct process *echo = process_start(RUN_LAB("lab3", "mini_server", "0"));
    process_await_out(echo, "\n", 1, NULL);
    int client = net_connect((int)strtol(strrchr(echo->out.data, ':') + 1, NULL, 10));
    struct buffer reply = {0};
    expect_true(net_send_text(client, "hello\n") && net_receive_until(client, &reply, "hello\n"),
                "the line to come back", NULL);
    buffer_free(&reply);
    close(client);

    do_lab("lab3", 8, STEP_BIT(7));
    expect_says(process_run(RUN_LAB("lab3", "mini", url)), 0, "/up\n");
    expect_says(process_run(RUN_LAB("lab3", url, url)), 0, "/up\n/up\n");

    do_lab("lab4", 1, 0);
    struct process *run =
        process_run(RUN_LAB("lab4", "mini", "--every", "0.01", "--count", "3", url));
    expect_exit(run, 0, NULL);
    expect_number("the replies", occurrences(run->out.data, "/up\n"), 3, NULL);

    do_lab("lab5", 4, 0);
    run = process_start(RUN_LAB("lab5", "mini", "--autoreload", "--every", "0.1", url));
    process_await_out(run, "/up\n", 1, NULL);
    must(utimes(temp_path("w/lab5/.build/mini"), NULL) == 0, "utimes");
    process_await_err(run, "changed; reloading", 1, NULL);
    process_await_out(run, "/up\n", occurrences(run->out.data, "/up\n") + 1, NULL);
    return OK;
}

/* Stage 5's program has no part of lab 1, whose fetch blocks. */
static const char *whole_stack(void) {
    for (const char *const *id = ARGS("lab2", "lab3", "lab4", "lab5"); *id; id++)
        do_lab(*id, INT_MAX, 0);
    for (const char *const *id = ARGS("lab2", "lab3", "lab4"); *id; id++)
        expect_exit(process_run(on_real_labs(ARGS("check", *id, "--work=w"))), 0, NULL);

    const char *url = server_url(server_start(), "/up");
    struct process *run = process_run(RUN_LAB("lab5", "--out", "run.html", "--autoreload",
                                              "--every", "0.01", "--count", "3", url));
    expect_says(run, 0, "/up\n/up\n/up\n");
    expect_number("the labs that it used", occurrences(run->err.data, ": your code"), 4, NULL);
    expect_contains("the page", file_text(temp_path("run.html")), "on_beat", NULL);

    expect_case("the harness edits that program's list, and replaces the program");
    const char *program = temp_path("w/lab5/.build/stage5_autoreload");
    struct command harness = {
        bin_path("harness"),
        ARGS("--stage", "5", "--program", program, "lessons", "twenty-reloads"),
        .env = ARGS("ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0"), .watchdog = 120,
        .is_tool = true};
    expect_exit(process_run(harness), 0, NULL);
    return OK;
}

static const char *proofs(void) {
    expect_proof("sample-index.txt", "lab0");
    return OK;
}

const struct scenario studying_scenarios[] = {
    {"studying", "list, start and check, which never overwrite", studying, ONCE},
    {"hints-and-solution", "hints come one at a time, and a solution compiles", hints_and_solution,
     SLOW},
    {"first-failure-only", "check is brief, and can run one part", first_failure_only, SLOW},
    {"helpers-names", "a helper may have the name of one of ours", helpers_names, SLOW},
    {"misleading-words", "they do not change a verdict", misleading_words, ONCE},
    {"watching", "--watch checks again after a save", watching, SLOW},
    {"debugging", "debug gives a command that stops at the crash", debugging, SLOW},
    {"under-valgrind", "--valgrind finds what ASan cannot", under_valgrind, SLOW},
    {"first-format-work", "a work folder from the first release opens", first_format_work, ONCE},
    {"first-format-exercise", "so does an instructor's exercise", first_format_exercise,
     ON_STAGE(5, OK)},
    {"steps", "check, task and hint follow the current step", steps, ONCE},
    {"optional-step", "an optional step can be skipped, and done later", optional_step, SLOW},
    {"cost-of-mistakes", "wording costs little, and lost data a step", cost_of_mistakes, SLOW},
    {"solution-by-step", "a solution can be cut back to a step", solution_by_step, SLOW},
    {"harness-step", "a step can run scenarios, and tells of one failure", harness_step, SLOW},
    {"running", "run uses an earlier lab only if it has passed", running, ONCE},
    {"black-box", "an error in a whole program is traced to its line", black_box, SLOW},
    {"black-box-hang", "so is a hang", black_box_hang, SLOW},
    {"chapter-programs", "mini.c and mini_server run on a lab that is only partly done",
     chapter_programs, SLOW},
    {"whole-stack", "stage 5 runs on the labs' solutions alone, and --out records it", whole_stack,
     SLOW},
    {"proofs", "the sample lab passes its proofs", proofs, SLOW},
    {0},
};
