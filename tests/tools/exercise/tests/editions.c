/* The commands that write a copy of the project, or add to it. These use the real exercises. */
#include "common.h"

#include <string.h>
#include <unistd.h>

static struct process *run(const char *program, const char *const *args) {
    return process_run((struct command){program, args, ARGS("MAKEFLAGS", "MAKELEVEL"),
                                        .cwd = temp_dir(), .watchdog = 1200, .is_tool = true});
}

#define EXERCISE(...) run(bin_path("exercise"), ARGS(__VA_ARGS__))

static void need_stage1(void) {
    if (!file_exists(RECIPES "/1.3.txt"))
        skip("this needs stage 1's exercises");
}

static void expect_files(const char *folder, const char *const *present,
                         const char *const *absent) {
    const char *listing = run("find", ARGS(folder))->out.data;
    for (; *present; present++)
        expect_contains("the files", listing, *present, NULL);
    for (; *absent; absent++)
        expect_lacks("the files", listing, *absent, NULL);
}

static const char *exporting(void) {
    need_stage1();
    expect_says(EXERCISE("export", "edition"), 0, "Wrote");
    expect_files("edition", ARGS("/1.1_message/hints.md\n", "/capstone/check.c\n", "/primer.md\n"),
                 ARGS("/answers", "explanation", "/.git\n", "edition/work", "teaching", "/exam/",
                      "/hidden/", "mutants", "/fuzz", "/bench", "sample", "gradescope", ".github",
                      "assignment.txt"));
    expect_text("links to what was left out",
                run("grep", ARGS("-rE", "--include=*.md",
                                 "\\]\\([^)]*(teaching|answers/|testing.md)", "edition"))
                    ->out.data,
                "", NULL);

    const char *mine = temp_file("edition/README.md", "mine");
    expect_says(EXERCISE("export", "edition"), EXIT_USAGE, "in the way");
    expect_text("a file that was there", file_text(mine), "mine", NULL);
    return OK;
}

static const char *exporting_a_subset(void) {
    need_stage1();
    expect_says(EXERCISE("export", "edition", "--only=7"), EXIT_USAGE, "no exercise");
    expect_true(!file_exists(temp_path("edition")), "nothing to be written", NULL);
    expect_says(EXERCISE("export", "edition", "--only=1.3", "--weights=1.3=2.5", "--actions"), 0,
                "Wrote");
    expect_files("edition", ARGS("/1.3_redirects/check.c\n", "/.github/workflows/check.yml\n"),
                 ARGS("1.4_resume", "/lab/", "/capstone/", "2.1_connector"));
    expect_contains("the assignment", file_text(temp_path("edition/assignment.txt")),
                    "\nonly 1.3\nweights 1.3=2.5\n", NULL);
    expect_lacks(".gitignore", file_text(temp_path("edition/.gitignore")), "/work/\n", NULL);
    const char *chapter = file_text(temp_path("edition/stage1_blocking/README.md"));
    expect_contains("the chapter", chapter, "](exercises/1.3_redirects", NULL);
    expect_lacks("the chapter", chapter, "](exercises/1.4_resume", NULL);
    return OK;
}

/* Gradescope's layout, except that source/build is this build. */
static const char *autograder(void) {
    need_stage1();
    expect_says(EXERCISE("autograder", "source"), EXIT_USAGE, "--only");
    expect_says(EXERCISE("autograder", "source", "--only=1.1", "--visibility=hidden"), 0, "zip");
    expect_files("source", ARGS("source/setup.sh\n", "ioloop/stage1_blocking/exercises/1.1_"),
                 ARGS("/answers", "teaching", "1.3_redirects"));
    expect_contains("the script", file_text(temp_path("source/run_autograder")),
                    "\nonly=1.1\nvisibility=hidden\n", NULL);
    if (!find_on_path("bash"))
        skip("bash is not installed");
    temp_folder("submission");
    temp_folder("results");
    must(symlink(RECIPES "/..", temp_path("source/build")) == 0, "symlink");
    file_copy(CHECKOUT "/stage1_blocking/exercises/1.1_message/answers/message.c",
              temp_path("submission/Message-1.c"));
    expect_exit(run("env", ARGS(format("AUTOGRADER=%s", temp_dir()), "source/run_autograder")), 0,
                NULL);
    expect_contains("the results", file_text(temp_path("results/results.json")),
                    "\n  \"score\": 10,\n", NULL);
    return OK;
}

static const char *bad_new_exercises(void) {
    need_stage1();
    expect_says(EXERCISE("new", "6.1", "fine"), EXIT_USAGE, "an ID is");
    expect_says(EXERCISE("new", "1.1", "fine"), EXIT_USAGE, "already an exercise");
    expect_says(EXERCISE("new", "1.1", "../up"), EXIT_USAGE, "a NAME is");
    for (const char *const *name = ARGS("resume", "part", "signal", "check"); *name; name++)
        expect_says(EXERCISE("new", "1.99", *name), EXIT_USAGE, "choose another NAME");
    return OK;
}

static void build_copy(void) {
    expect_exit(run(CMAKE, ARGS("--build", "build", "-j", "2", "--target", "exercise_proof")), 0,
                NULL);
}

/* It works on a copy of the checkout, which has CRLF line ends and is built with -O3. */
static const char *other_checkout(void) {
    need_stage1();
    expect_exit(
        run("cp", ARGS("-R", CHECKOUT "/.cmake", CHECKOUT "/CMakeLists.txt",
                       CHECKOUT "/stage1_blocking", CHECKOUT "/tests", temp_folder("copy"))),
        0, NULL);
    const char *script = "copy/tests/tools/exercise/gradescope/run_autograder";
    temp_file(script, replaced(file_text(temp_path(script)), "\n", "\r\n"));
    temp_file("copy/assignment.txt", "only 1.1\r\nweights 1.1=4\r\n");
    expect_exit(run(CMAKE, ARGS("-S", "copy/stage1_blocking", "-B", "build",
                                "-DCMAKE_C_FLAGS=-O3 -DNDEBUG", "-DCMAKE_BUILD_TYPE=Release",
                                "-DIOLOOP_SANITIZERS_WORK=0", "-DIOLOOP_TSAN_WORKS=0")),
                0, NULL);
    build_copy();
    const char *runner = temp_path("build/bin/exercise");
    const char *proof = temp_path("build/tests/bin/exercise_proof");
    expect_says(run(runner, ARGS("grade", temp_folder("nobody"))), 0, "  0 of 4 ");
    expect_exit(run(runner, ARGS("autograder", "source", "--only=1.2")), 0, NULL);
    expect_contains("the script", file_text(temp_path("source/run_autograder")), "\nonly=1.2\n",
                    NULL);

    expect_case("a new exercise");
    expect_says(run(runner, ARGS("new", "1.12", "sample2", "My own")), 0, "1.12_sample2");
    build_copy();
    expect_says(run(runner, ARGS("list")), 0, "My own");
    expect_exit(run(proof, ARGS("1.12")), 0, NULL);
    expect_says(run(proof, ARGS("1.12", "wrong")), 0, "caught by");

    expect_case("a double free, which -O3 would remove");
    put("w/1.12/sample2.c",
        replaced(sample_with("int *q = malloc(4); free(q); free(q);"), "sample.h", "sample2.h"));
    expect_says(run(runner, ARGS("check", "1.12", "--work=w")), 1, "a crash");

    expect_case("the checkout is renamed");
    must(rename(temp_path("copy"), temp_path("renamed")) == 0, "rename");
    expect_says(run(runner, ARGS("list")), EXIT_USAGE, "cmake -B build");
    return OK;
}

const struct scenario edition_scenarios[] = {
    {"exporting", "a student edition has nothing for teachers", exporting, ONCE},
    {"exporting-a-subset", "it may have only some exercises", exporting_a_subset, SLOW},
    {"autograder", "one command writes an autograder that works", autograder, ONCE},
    {"bad-new-exercises", "`new` refuses an ID or a name that cannot work", bad_new_exercises,
     SLOW},
    {"other-checkout", "`new` works, and flags and line ends change nothing", other_checkout, SLOW},
    {0},
};
