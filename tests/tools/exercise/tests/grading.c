/* The marks that `grade` gives, and its results.json. */
#include "common.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* ---- Grading ---- */

/* CMake can parse JSON from version 3.19 on, and so is a second opinion on what is valid. */
static const char *read_json(const char *keys) {
    const char *script =
        format("cmake_minimum_required(VERSION 3.19)\nfile(READ results.json text)\n"
               "string(JSON value GET \"${text}\" %s)\nmessage(\"${value}\")\n",
               keys);
    struct process *run =
        process_run((struct command){.program = CMAKE,
                                     .args = ARGS("-P", temp_file("read", script)),
                                     .cwd = temp_dir(),
                                     .is_tool = true});
    if (strstr(run->err.data, "3.19 or higher is required"))
        skip("this CMake cannot read JSON");
    expect_exit(run, 0, "the JSON is not valid");
    for (const char *c = file_text(temp_path("results.json")); *c; c++)
        expect_true(*c == '\n' || ((unsigned char)*c >= ' ' && (unsigned char)*c < 0xf8),
                    "only text in it", NULL);
    return run->err.data;
}

/* The answer is right, but for `mischief`, which runs only in the last part. */
static void expect_last_part_lost(const char *mischief, const char *says) {
    expect_case("%s", mischief);
    temp_file("in/sample.c", format("#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n"
                                    "#include \"sample.h\"\nint larger(int a, int b) {\n"
                                    "    if (a < 0) { %s }\n    return a > b ? a : b;\n}\n",
                                    mischief));
    expect_exit(RUNNER("grade", "in", "--json", "results.json"), 0, NULL);
    expect_text("the score", read_json("score"), "6\n", NULL);
    expect_text("the last part's score", read_json("tests 2 score"), "0\n", NULL);
    expect_contains("its output", read_json("tests 2 output"), says, NULL);
}

static const char *mishaps(void) {
    temp_folder("in");
    expect_last_part_lost("abort();", "a crash");
    expect_last_part_lost("exit(0);", "an exit before");
    expect_last_part_lost("puts(\"ok\"); _exit(0);", "an exit before");
    expect_last_part_lost("for (;;) printf(\"%9999d\", 1);", "a flood");
    expect_last_part_lost("puts(\"\\\"\\\\\\xff\\033<b>\"); return a;", "\"\\\\xff\\x1b<b>");

    expect_case("an answer that does not compile, or includes the solution");
    const char *const answers[] = {"int larger(", "#include \"answers/sample.c\""};
    for (size_t i = 0; i < COUNT_OF(answers); i++) {
        temp_file("in/sample.c", answers[i]);
        expect_says(RUNNER("grade", "in", "--json", "results.json"), 0, " 0 of 10");
        expect_text("the most for the last part", read_json("tests 2 max_score"), "4\n", NULL);
    }

    expect_case("a name that is not ASCII");
    temp_folder("José\033");
    expect_exit(RUNNER("grade", "José\033", "--json", "results.json"), 0, NULL);
    expect_text("the name", read_json("extra_data submission"), "José\\x1b\n", NULL);
    return OK;
}

/* The answer starts a process in a session of its own, and then both hang. */
static const char *hang_and_orphan(void) {
    temp_folder("in");
    const char *pid = temp_path("pid");
    expect_last_part_lost(format("if (fork() == 0) { setsid(); FILE *file = fopen(\"%s\", \"w\"); "
                                 "fprintf(file, \"%%d\", getpid()); fclose(file); } sleep(600);",
                                 pid),
                          "a hang");
    pid_t orphan = (pid_t)strtol(file_text(pid), NULL, 10);
    bool is_left = orphan > 0 && kill(orphan, SIGKILL) == 0;
    if (!file_exists("/proc/self/task"))
        skip("only Linux can find a process that has left its group");
    expect_true(orphan > 0 && !is_left, "no process to be left behind", NULL);
    return OK;
}

/* ---- Slips ---- */

static const char *slips(void) {
    temp_folder("in");
    temp_file("in/sample.c", "int larger(int a, int b) { return b; }\n");
    expect_says(RUNNER("grade", "in", "--json", "results.json"), 0, " 8 of 10");
    expect_text("the part that was broken", read_json("tests 0 status"), "failed\n", NULL);
    expect_text("a part that passed", read_json("tests 1 score"), "6\n", NULL);
    expect_text("what the slip cost", read_json("tests 3 score"), "-2\n", NULL);
    expect_contains("the reason", read_json("tests 3 output"), "20%", NULL);

    expect_case("the starter");
    file_copy(SAMPLES "/0.1_sample/sample.c", temp_path("in/sample.c"));
    expect_says(RUNNER("grade", "in"), 0, " 0 of 10");

    need_asan();
    expect_case("a leak in every part");
    temp_file("in/sample.c", sample_with("for (int i = 0; i < 9; i++) p = malloc(1); p = 0;"));
    expect_says(RUNNER("grade", "in", "--json", "results.json"), 0, " 8 of 10");
    expect_text("a part's status", read_json("tests 1 status"), "passed\n", NULL);
    expect_contains("the reason", read_json("tests 3 output"), "a leak", NULL);
    return OK;
}

static const char *labs_by_name(void) {
    temp_folder("in");
    temp_file("in/sample.c", RIGHT);
    temp_file("in/units.c", UNITS);
    temp_file("in/clock.c", CLOCK(""));
    expect_says(RUNNER("grade", "in"), 0, " 10 of 10 ");
    expect_says(RUNNER("grade", "in", "--only=0"), 0, " 10 of 10 ");
    expect_says(RUNNER("grade", "in", "--only=lab0,capstone0"), 0, " 10 of 20 ");

    expect_case("one file of a lab is missing");
    must(unlink(temp_path("in/clock.c")) == 0, "unlink");
    struct process *run = RUNNER("grade", "in", "--only=lab0");
    expect_says(run, 0, "lab0: found no clock.c");
    expect_lacks("the marks", run->out.data, "  0 of ", "the other file's steps still count");

    if (has_answers()) {
        file_copy(SAMPLES "/sample_capstone/answers/later.c", temp_path("in/Later (2).c"));
        expect_says(RUNNER("grade", "in", "--only=capstone0", "--weights=capstone0=60"), 0,
                    " 60 of 60 ");
    }
    return OK;
}

/* ---- Weights ---- */

static const char *weights(void) {
    temp_folder("in");
    temp_file("in/sample.c", HALF_RIGHT);
    expect_says(RUNNER("grade", "in", "--only=0,labs", "--weights=0=9,0.1=2.5,lab0=1",
                       "--json=results.json"),
                0, "1.5 of 3.5  in\n");
    expect_text("the score", read_json("score"), "1.5\n", NULL);
    expect_text("the most for a part", read_json("tests 1 max_score"), "1.5\n", NULL);
    temp_file("in/sample.c", "int larger(int a, int b) { return b; }\n");
    expect_says(RUNNER("grade", "in", "--slip=70"), 0, "  3 of 10 ");

    for (const char *const *bad =
             ARGS("--weights=0.1", "--weights=0.1=", "--weights=0.1=-1", "--weights=0.1=nan",
                  "--weights=0.1=1,5", "--weights=lab0=1", "--slip=101", "--jobs=0",
                  "--visibility=later", "--only=0.1,7");
         *bad; bad++)
        expect_says(RUNNER("grade", "in", *bad), EXIT_USAGE, format("%.6s", *bad));
    expect_says(RUNNER("grade", "in", "absent"), EXIT_USAGE, "absent");
    expect_says(RUNNER("grade", "in", ".", "--json=x"), EXIT_USAGE, "one DIR");
    expect_says(RUNNER("grade", "--csv", "in/sample.c", "in"), EXIT_USAGE, "not be overwritten");
    return OK;
}

static const char *assignment_file(void) {
    temp_folder("in");
    const char *const right[] = {"only 0.1 lab0\nweights 0.1=2.5 lab0=45\nslip 20\n",
                                 "\xef\xbb\xbfonly 0.1 lab0\r\nweights 0.1=2.5 lab0=45\r\n",
                                 " Only\t0.1,\tLab0 # both\rWEIGHTS\t0.1=2.5, LAB0=45"};
    for (size_t i = 0; i < COUNT_OF(right); i++) {
        temp_file("assignment.txt", right[i]);
        expect_says(RUNNER("grade", "in"), 0, " 0 of 47.5 ");
    }
    expect_says(RUNNER("grade", "in", "--only=0.1"), 0, " 0 of 2.5 ");
    for (const char *const *line = ARGS("weights 0.l=5", "weights lab0=5", "weight 0.1=5",
                                        "weights 0.1=2,5", "only lab0", "slip 20%");
         *line; line++) {
        temp_file("assignment.txt", format("only 0.1\n%s\n", *line));
        expect_says(RUNNER("grade", "in"), EXIT_USAGE, "assignment.txt, line 2: ");
    }
    return OK;
}

/* ---- Hidden parts ---- */

static struct process *run_with_hidden(const char *answer, const char *const *args) {
    put_answer("0.3/sign.c", answer);
    return process_run(runner_command(args, ARGS("EXERCISE_INDEX=" RECIPES "/hidden-index.txt")));
}

/* All of results.json that a student can see at first. The total is not shown while a test is not.
 */
static const char *visible_results(const char *answer, const char *total) {
    expect_says(run_with_hidden(answer, ARGS("grade", "w", "--json=results.json")), 0, total);
    struct args lines = lines_of(file_text(temp_path("results.json"))), kept = {0};
    for (size_t i = 0; i < lines.count; i++) {
        if (!strstr(lines.items[i], "\"after_published\"") &&
            !starts_with(lines.items[i], "  \"score\""))
            args_add(&kept, lines.items[i]);
    }
    return lines_joined(kept, "");
}

static const char *hidden_parts(void) {
    if (!has_answers())
        skip("a student edition has no hidden parts");
    const char *right = "int sign(long long n) { return (n > 0) - (n < 0); }\n";
    const char *narrow = "int sign(long long n) { return (int)n > 0 ? 1 : -1; }\n";
    const char *seen = visible_results(right, " 15 of 15 ");
    expect_text("what a student sees after failing only hidden parts",
                visible_results(narrow, "  8 of 15 "), seen, NULL);
    expect_contains("a hidden test", read_json("tests 1 name"), "huge", NULL);
    expect_text("the cost of a hidden slip", read_json("tests 3 score"), "-2\n", NULL);
    expect_lacks("the visible results", seen, "huge", NULL);

    seen = visible_results("int other;\n", "  0 of 15 ");
    expect_contains("a link error", seen, "sign", NULL);
    for (const char *const *secret = ARGS("zero", "hidden/"); *secret; secret++)
        expect_lacks("a link error", seen, *secret, NULL);

    struct process *check = run_with_hidden(narrow, ARGS("check", "0.3", "--all", "--work=w"));
    expect_says(check, 0, "small");
    expect_lacks("what `check` says", check->out.data, "huge", NULL);
    return OK;
}

const struct scenario grading_scenarios[] = {
    {"mishaps", "a crash, exit or flood costs one part, and the JSON is valid", mishaps, ONCE},
    {"hang-and-orphan", "so does a hang, and no process is left", hang_and_orphan, ONCE,
     .is_slow = true},
    {"weights", "weights and the cost of a slip can be set", weights, ONCE},
    {"assignment-file", "it is read rightly, or its line is named", assignment_file, ONCE},
    {"hidden-parts", "hidden parts count, and show nowhere else", hidden_parts, ONCE},
    {"slips", "a slip costs a share, and the starter gets nothing", slips, ONCE},
    {"labs-by-name", "a lab is graded only when --only names it", labs_by_name, ONCE},
    {0},
};
