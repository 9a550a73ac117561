/* The stages' mini files: each mini.c builds outside the repository, and they stay in step. */
#include "diff.h"
#include "rebuild.h"

#include <string.h>

static const char *stage_folder(int stage) {
    return format(CHECKOUT "%s", strrchr(stage_program(stage), '/'));
}

static struct args stage_lines(int stage, const char *name) {
    const char *path = format("%s/%s", stage_folder(stage), name);
    return lines_of(file_exists(path) ? file_text(path) : "");
}

/* The lines of minis.txt from this heading to the next empty line. */
static struct args declared_lines(const char *heading) {
    struct args all = lines_of(file_text(CHECKOUT "/tests/builds/minis.txt")), lines = {0};
    size_t i = 0;
    while (i < all.count && strcmp(all.items[i], heading) != 0)
        i++;
    for (i++; i < all.count && *all.items[i]; i++)
        args_add(&lines, all.items[i]);
    return lines;
}

/* A stage keeps every line of the stage before it, in order, except those in minis.txt. So a line
 * that is changed in only some of the files is found. The count finds a line that is only added. */
static void expect_in_step(const char *name) {
    const char *heading = format("stage %d, %s", tested_stage(), name);
    struct args diff =
        diff_lines(stage_lines(tested_stage() - 1, name), stage_lines(tested_stage(), name));
    struct args seen = {0}, declared = declared_lines(heading);
    int added = 0;
    for (size_t i = 0; i < diff.count; i++) {
        added += diff.items[i][0] == '+';
        if (diff.items[i][0] == '-')
            args_add(&seen, diff.items[i]);
    }
    args_add(&seen, format("%d lines are added", added));
    for (size_t i = 0; i < seen.count || i < declared.count; i++) {
        expect_text(format("difference %zu of %s", i + 1, heading),
                    i < seen.count ? seen.items[i] : "",
                    i < declared.count ? declared.items[i] : "",
                    "a change to one stage's file is missing from another. Make it in every file "
                    "that has those lines. If it is for one stage, update tests/builds/minis.txt");
    }
}

static const char *in_step(void) {
    expect_in_step("mini.c");
    expect_in_step("mini_loop.h");
    return OK;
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

/* -std=c11 hides POSIX, unless the program asks for it. */
static const char *standard_c(void) {
    const char *source = shell_quoted(format("%s/mini.c", stage_folder(tested_stage())));
    for (const char *const *compiler = ARGS("cc", "gcc", "clang"); *compiler; compiler++) {
        if (!find_on_path(*compiler))
            continue;
        const char *command = format("%s -std=c11 -Wall -fsyntax-only %s", *compiler, source);
        expect_text("what the compiler said", shell(command)->err.data, "", NULL);
    }
    return OK;
}

static const struct scenario scenarios[] = {
    {"in-step", "the mini files differ from those before them only as declared", in_step,
     .outcomes = {NULL, OK, OK, OK, OK}},
    {"standard-c", "mini.c compiles with -std=c11", standard_c, EVERY_STAGE(OK)},
    {"copied", "a stage's folder, copied anywhere, builds mini.c with cc and with CMake", copied,
     EVERY_STAGE(OK), .is_slow = true},
    {0},
};

int main(int argc, char **argv) {
    return run_scenarios(argc, argv, (const struct scenario_group[]){{"minis", scenarios}, {0}});
}
