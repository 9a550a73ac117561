/* The five mini.c files: each builds outside the repository, and they stay in step. */
#include "diff.h"
#include "rebuild.h"

#include <string.h>

static const char *stage_folder(int stage) {
    return format(CHECKOUT "%s", strrchr(stage_program(stage), '/'));
}

static struct args mini_lines(int stage) {
    return lines_of(file_text(format("%s/mini.c", stage_folder(stage))));
}

/* A line that is mended in one file and not in its neighbour becomes a difference between the two,
 * and so changes these counts. "Gone" lines are those that were removed, and not only moved. */
static const char *in_step(void) {
    struct args old = mini_lines(tested_stage() - 1), new = mini_lines(tested_stage());
    struct args diff = diff_lines(old, new);
    int added = 0, removed = 0, gone = 0;
    for (size_t i = 0; i < diff.count; i++) {
        const char *line = diff.items[i];
        added += line[0] == '+';
        removed += line[0] == '-';
        gone += line[0] == '-' && !is_listed(new, line + 1);
    }
    return format("%d added, %d removed, %d gone", added, removed, gone);
}

static void expect_fetches(const char *program) {
    struct command command = {.program = program, .args = ARGS(server_url(server_start(), "/a"))};
    struct process *run = process_run(command);
    expect_exit(run, 0, NULL);
    expect_contains("the output", run->out.data, "\r\n\r\n/a\n", NULL);
}

static struct process *shell(const char *text) {
    struct process *run = process_run((struct command){
        .program = "sh", .args = ARGS("-c", text), .cwd = temp_dir(), .is_tool = true});
    expect_exit(run, 0, NULL);
    return run;
}

static const char *copied(void) {
    shell(format("cp -R %s copy", shell_quoted(stage_folder(tested_stage()))));
    expect_text("what the compiler said", shell("cd copy && cc mini.c -pthread")->err.data, "",
                NULL);
    expect_fetches(temp_path("copy/a.out"));
    configure(temp_path("copy"), NULL);
    build("all");
    expect_fetches(temp_path(format("build/bin/mini%d", tested_stage())));
    return OK;
}

static const struct scenario scenarios[] = {
    {"in-step", "how mini.c differs from the one before it", in_step,
     .outcomes = {NULL, "108 added, 13 removed, 11 gone", "158 added, 8 removed, 8 gone",
                  "61 added, 10 removed, 6 gone", "45 added, 6 removed, 6 gone"},
     .cause = "a change to one mini.c is missing from another. Make it in every file that has "
              "those lines. If it belongs to one stage only, update tests/builds/minis.c"},
    {"copied", "a stage's folder, copied anywhere, builds mini.c with cc and with CMake", copied,
     EVERY_STAGE(OK), .is_slow = true},
    {0},
};

int main(int argc, char **argv) {
    return run_scenarios(argc, argv, (const struct scenario_group[]){{"minis", scenarios}, {0}});
}
