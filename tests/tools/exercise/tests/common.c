/* The tests' main, and their tools. */
#include "common.h"

#include <string.h>

const char *sample_with(const char *code) {
    return format(
        "#include <pthread.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n"
        "#include <netdb.h>\n#include \"sample.h\"\nint *p;\n"
        "static inline void *add(void *n) { ++*(int *)n; return n; }\n"
        "int larger(int a, int b) { (void)add;\n#line 2\n%s\nreturn a > b ? a : b; }\n",
        code);
}

const char *put(const char *path, const char *text) {
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++)
        make_folder(temp_path(format("%.*s", (int)(slash - path), path)));
    return temp_file(path, text);
}

struct command runner_command(const char *const *args, const char *const *env) {
    struct args settings = {0};
    args_add(&settings, "EXERCISE_INDEX=" RECIPES "/sample-index.txt");
    args_add_all(&settings, env);
    return (struct command){bin_path("exercise"), args,           settings.items, .cwd = temp_dir(),
                            .watchdog = 120,      .is_tool = true};
}

void expect_says(struct process *run, int code, const char *part) {
    expect_exit(run, code, NULL);
    expect_contains("what it said", code == EXIT_USAGE ? run->err.data : run->out.data, part, NULL);
}

void expect_brief_failure(struct process *run, const char *part) {
    expect_says(run, 1, part);
    expect_between("the number of lines", occurrences(run->out.data, "\n"), 1, 19, NULL);
}

void expect_proof(const char *index, const char *id) {
    struct command command =
        runner_command(ARGS(id), ARGS(format("EXERCISE_INDEX=" RECIPES "/%s", index)));
    command.program = bin_path("exercise_proof");
    expect_exit(process_run(command), 0, NULL);
    command.args = ARGS(id, "wrong");
    expect_says(process_run(command), 0, "caught by");
}

void need_asan(void) {
    if (!has_asan())
        skip("ASan does not work in this build");
}

int main(int argc, char **argv) {
    machine_prepare(argv[0]);
    return run_scenarios(argc, argv,
                         (const struct scenario_group[]){{"learner", studying_scenarios},
                                                         {"causes", cause_scenarios},
                                                         {"instructor", grading_scenarios},
                                                         {"editions", edition_scenarios},
                                                         {0}});
}
