/* The other ways to build: one stage alone, one flat folder, and the student edition. */
#include "rebuild.h"

#include <stdio.h>
#include <string.h>

static const char *stage_name(void) {
    return strrchr(tested_program(), '/') + 1;
}

static void build_and_test(const char *source) {
    configure(source, NULL);
    build("all");
    struct process *run = run_ctest(ARGS("-j", "4", "--output-on-failure", "-LE", "real"), NULL);
    if (run->exit_code != 0)
        printf("%s", run->out.data);
    expect_contains("CTest's report", run->out.data, "100% tests passed", NULL);
}

/* The later stages are taken away, to show that it needs none of them. */
static const char *alone(void) {
    const char *copy = copy_project();
    for (int stage = tested_stage() + 1; stage <= STAGE_COUNT; stage++)
        remove_tree(format("%s%s/CMakeLists.txt", copy, strrchr(stage_program(stage), '/')));
    build_and_test(format("%s/%s", copy, stage_name()));
    expect_true(file_exists(temp_path(format("build/bin/%s", stage_name()))), "the program", NULL);
    return OK;
}

static const char *standalone(void) {
    configure(copy_project(), "-DIOLOOP_TESTS=OFF");
    build("standalone");
    const char *folder = temp_path(format("build/standalone/%s", stage_name()));
    struct command cc = {
        .program = "sh", .args = ARGS("-c", "cc *.c -pthread"), .cwd = folder, .is_tool = true};
    expect_text("what the compiler said", process_run(cc)->err.data, "", NULL);
    struct command harness = {.program = bin_path("harness"),
                              .args = ARGS("--stage", format("%d", tested_stage()), "--program",
                                           format("%s/a.out", folder), "lessons", "command-line"),
                              .watchdog = 120,
                              .is_tool = true};
    expect_exit(process_run(harness), 0, NULL);

    const char *edited = format("%s/main.c", folder);
    file_write(edited, "mine", 4);
    const char *old = format("%s/old.c", folder); /* an empty file, of an earlier version */
    const char *hash = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";
    file_write(old, "", 0);
    file_write(format("%s/.copied/old.c", folder), hash, strlen(hash));
    build("standalone");
    expect_true(!file_exists(old), "an unedited copy to go when its source has gone", NULL);
    expect_text("a copy that was edited", file_text(edited), "mine", "it was overwritten");
    return OK;
}

static const char *student_edition(void) {
    struct command export = {bin_path("exercise"), ARGS("export", temp_path("the edition")),
                             .is_tool = true};
    expect_exit(process_run(export), 0, NULL);
    build_and_test(temp_path("the edition"));
    struct process *run = process_run((struct command){temp_path("build/bin/exercise"),
                                                       ARGS("solution", "1.1"), .is_tool = true});
    expect_contains("the answer to `solution`", run->err.data, "no solutions", NULL);
    return OK;
}

static const struct scenario scenarios[] = {
    {"alone", "a stage builds alone, and passes its tests", alone, EVERY_STAGE(OK),
     .is_slow = true},
    {"standalone", "its flat folder builds with cc, and is never overwritten", standalone,
     EVERY_STAGE(OK), .is_slow = true},
    {"student-edition", "it builds and passes its tests, with no solutions", student_edition,
     ON_STAGE(5, OK), .is_slow = true},
    {0},
};

int main(int argc, char **argv) {
    return run_scenarios(argc, argv, (const struct scenario_group[]){{"builds", scenarios}, {0}});
}
