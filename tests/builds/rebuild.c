/* Runs CMake and CTest as a user would. */
#include "rebuild.h"

enum { LONG_ENOUGH = 1200 };

static struct process *run_tool(const char *program, const char *const *args, const char *folder,
                                const char *const *env) {
    return process_run((struct command){.program = program,
                                        .args = args,
                                        .env = env,
                                        .cwd = folder,
                                        .watchdog = LONG_ENOUGH,
                                        .is_tool = true});
}

const char *copy_project(void) {
    const char *copy = temp_folder("the copy");
    const char *script =
        "cp -R CMakeLists.txt *.md LICENSE .cmake .gitignore stage* tests docs \"$0\"";
    expect_exit(run_tool("sh", ARGS("-c", script, copy), CHECKOUT, NULL), 0, NULL);
    return copy;
}

void configure(const char *source, const char *option) {
    expect_exit(run_tool(CMAKE, ARGS("-G", GENERATOR, "-S", source, "-B", "build", option),
                         temp_dir(), NULL),
                0, NULL);
}

void build(const char *target) {
    expect_exit(run_tool(CMAKE, ARGS("--build", "build", "-j", "2", "--target", target), temp_dir(),
                         ARGS("MAKEFLAGS", "MAKELEVEL")),
                0, NULL);
}

struct process *run_ctest(const char *const *args, const char *const *env) {
    return run_tool(CTEST, args, temp_path("build"), env);
}
