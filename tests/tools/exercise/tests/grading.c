/* The instructor's commands. */
#include "common.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HALF_RIGHT                                                                                 \
    "#include \"sample.h\"\nint larger(int a, int b) { return a * a > b * b ? a : b; }\n"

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
        expect_true(*c == '\n' || (*c >= ' ' && *c <= '~'), "only printable ASCII in it", NULL);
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

static const char *a_class(void) {
    const char *odd = "=1+\"x\",\ny";
    const char *const folders[] = {"ada",      "ada/0.1",      odd,      "empty", "zoë",
                                   "zoë/work", "zoë/work/0.1", "breaks", "links"};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        temp_folder(folders[i]);
    temp_file("ada/0.1/sample.c", RIGHT);
    temp_file("ada/0.1/sample.h", "#error only the instructor's header counts\n");
    temp_file(format("%s/sample.c", odd), HALF_RIGHT);
    temp_file("zoë/work/0.1/sample.c", RIGHT);
    temp_file("breaks/sample.c", "int larger(int a, int b) { return b; }\n");
    must(symlink("../ada/0.1/sample.c", temp_path("links/sample.c")) == 0, "symlink");
    expect_exit(RUNNER("grade", "--only=0", "--csv=marks.csv", "ada", odd, "empty", "zoë", "breaks",
                       "links"),
                0, NULL);
    expect_text(
        "the CSV", file_text(temp_path("marks.csv")),
        "submission,exercise 0.1,score,out of,failed\r\n"
        "\"ada\",10,10,10,\"\"\r\n"
        "\"'=1+\"\"x\"\",\ny\",6,6,10,\"'0.1 negative\"\r\n"
        "\"empty\",0,0,10,\"'0.1: empty/0.1/sample.c: No such file or directory\"\r\n"
        "\"zoë\",10,10,10,\"\"\r\n"
        "\"breaks\",8,8,10,\"'0.1 first\"\r\n"
        "\"links\",0,0,10,\"'0.1: links/sample.c: not a regular file of at most 1 MiB\"\r\n",
        NULL);
    expect_says(RUNNER("grade", "ada", "absent"), EXIT_USAGE, "absent");
    expect_says(RUNNER("grade", "ada", "--only=0.1,7"), EXIT_USAGE, "no exercise or stage 7");
    expect_says(RUNNER("grade", "ada", "empty", "--json=x"), EXIT_USAGE, "one DIR");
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
    return OK;
}

/* ---- Exporting ---- */

static const char *exporting(void) {
    expect_says(RUNNER("export", "edition"), 0, "Wrote");
    struct process *listing = process_run(
        (struct command){.program = "find", .args = ARGS(temp_path("edition")), .is_tool = true});
    expect_contains("the files", listing->out.data, "/1.1_message/hints.md\n", NULL);
    expect_contains("the files", listing->out.data, "/sample_lab/clock.c\n", NULL);
    for (const char *const *part = ARGS("/answers", "explanation", "/.git\n", "edition/work");
         *part; part++)
        expect_lacks("the files", listing->out.data, *part, NULL);

    const char *mine = temp_file("edition/README.md", "mine");
    expect_says(RUNNER("export", "edition"), EXIT_USAGE, "in the way");
    expect_text("a file that was there", file_text(mine), "mine", NULL);
    return OK;
}

const struct scenario grading_scenarios[] = {
    {"mishaps", "a crash, exit or flood costs one part, and the JSON is valid", mishaps, ONCE},
    {"hang-and-orphan", "so does a hang, and no process is left", hang_and_orphan, ONCE,
     .is_slow = true},
    {"a-class", "several folders give one CSV, in which names stay text", a_class, ONCE},
    {"slips", "a slip costs a share, and the starter gets nothing", slips, ONCE},
    {"labs-by-name", "a lab is graded only when --only names it", labs_by_name, ONCE},
    {"exporting", "a student edition has no answers or history", exporting, ONCE},
    {0},
};
