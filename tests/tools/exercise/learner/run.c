/* `exercise run` and `exercise debug`. Each builds in the learner's folder, and then this process
 * becomes the program or the debugger, so that signals and the terminal are all its own. */
#include "learner.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct build begin_build(const struct study_request *request, const char *purpose) {
    const struct exercise *exercise = request->exercise;
    const char *all = make_folder(format("%s/.build", work_folder(exercise, request->work)));
    char *full = arena_alloc(PATH_MAX);
    must(realpath(make_folder(format("%s/%s", all, purpose)), full), "realpath");
    return (struct build){{exercise, answer_paths(exercise, request->work), NULL}, .folder = full};
}

static _Noreturn void exec_command(struct command command) {
    struct args argv = {0};
    args_add(&argv, command.program);
    args_add_all(&argv, command.args);
    for (const char *const *setting = command.env; setting && *setting; setting++)
        putenv(format("%s", *setting));
    remove_tree(temp_dir());
    fflush(stdout);
    execvp(command.program, (char *const *)argv.items);
    refuse("cannot run %s: %s", command.program, strerror(errno));
}

/* ---- run ---- */

/* Adds each earlier lab that has passed to the build, and says what is used for each. */
static void choose_earlier_labs(struct build *build, const char *work, const char *program) {
    const struct exercise *exercise = build->answer.exercise;
    for (const struct exercise *lab = catalogue(); lab != exercise; lab = lab->next) {
        if (!lab->is_lab || !is_used_by(lab, exercise, program))
            continue;
        enum progress progress = progress_of(lab, work);
        fprintf(stderr, "%s: %s\n", lab->id,
                progress == HAS_PASSED ? "your code"
                : progress == CHANGED_SINCE_PASS
                    ? "the reference, because yours has changed since it passed"
                    : "the reference, because yours has not passed yet");
        if (progress == HAS_PASSED) {
            struct answer *answer = arena_alloc(sizeof *answer);
            *answer = (struct answer){lab, answer_paths(lab, work), build->answer.earlier};
            build->answer.earlier = answer;
        }
    }
    fprintf(stderr, "%s: your code\n", exercise->id);
}

/* Removes `--out FILE` or `--out=FILE` from the front of the words. Returns FILE, or NULL. */
static const char *read_out_option(const char *const **words) {
    const char *option = **words;
    if (!option || (strcmp(option, "--out") != 0 && !starts_with(option, "--out=")))
        return NULL;
    const char *equals = strchr(option, '='), *page = equals ? equals + 1 : (*words)[1];
    if (!page || !*page)
        refuse("--out needs the name of the page to write, such as turns.html");
    *words += equals ? 1 : 2;
    return page;
}

int study_run(const struct study_request *request) {
    struct args programs = recipe_values(request->exercise, "program");
    if (programs.count == 0)
        refuse("%s has no program to run; %s tries it", request->exercise->id,
               suggestion(request, "check", NULL));
    require_files(request);
    const char *const *words = request->words, *name = programs.items[0];
    const char *page = read_out_option(&words);
    if (*words && is_listed(programs, *words))
        name = *words++;
    page = page ? page : read_out_option(&words);
    words += *words && strcmp(*words, "--") == 0;

    machine_find_room();
    struct build build = begin_build(request, "run");
    build.is_for_run = true;
    choose_earlier_labs(&build, request->work, name);
    const char *built =
        build_program(&build, name, request->valgrind || !has_asan() ? NO_SANITIZER : WITH_ASAN);
    if (!built) {
        fprintf(stderr, "%s", build.build_error);
        return EXIT_FAILURE;
    }
    const char *program = format("%s/%s", dirname(format("%s", build.folder)), name);
    must(rename(built, program) == 0, "rename"); /* to work/ID/.build/NAME, as the labs say */
    fprintf(stderr, "%sRunning %s\n", lines_joined(build.warnings, ""), program);
    struct args line = {0}, settings = {0};
    if (page)
        args_add_all(&line, ARGS(bin_path("stepper"), "--out", page));
    if (request->valgrind)
        args_add_all(&line,
                     ARGS("valgrind", "--quiet", "--trace-children=yes", "--leak-check=full"));
    args_add(&line, program);
    args_add_all(&line, words);
    if (!getenv("ASAN_OPTIONS"))
        args_add(&settings, format("ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=%d",
                                   has_leak_sanitizer()));
    exec_command((struct command){line.items[0], line.items + 1, .env = settings.items});
}

/* ---- debug ---- */

/* The first part that fails, or else the part that was named. NULL if there is neither. */
static const struct finding *choose_part(const struct study_request *request,
                                         const char **build_error) {
    struct plan plan = plan_for(request);
    struct args paths = answer_paths(request->exercise, request->work);
    plan.valgrind = false;
    struct report report = check_answer(request->exercise, paths, plan);
    if (request->valgrind && !plan.part && report.passed) {
        plan.valgrind = true;
        report = check_answer(request->exercise, paths, plan);
    }
    *build_error = report.build_error;
    return plan.part ? part_named(&report, plan.part) : first_failure(&report);
}

/* A black box is started by the test, so the debugger has to follow the test's child. */
static struct command in_debugger(struct command command, bool is_black_box) {
    struct args line = {0};
    bool is_lldb = find_on_path("lldb") && !find_on_path("gdb");
    if (is_lldb)
        args_add_all(&line, ARGS("-o",
                                 is_black_box ? "settings set target.process.follow-fork-mode child"
                                              : "breakpoint set -n expect_failed",
                                 "-o", "run", "--"));
    else
        args_add_all(&line,
                     ARGS("-q", "-ex",
                          is_black_box ? "set follow-fork-mode child" : "break expect_failed",
                          "-ex", "run", "--args"));
    args_add(&line, command.program);
    args_add_all(&line, command.args);

    struct args settings = {0}; /* LeakSanitizer cannot run under a debugger */
    args_add_all(
        &settings,
        ARGS("ASAN_OPTIONS=abort_on_error=1:detect_leaks=0:detect_stack_use_after_return=1",
             "UBSAN_OPTIONS=abort_on_error=1", "TSAN_OPTIONS=abort_on_error=1:halt_on_error=1",
             "HARNESS_TIME_SCALE=1000"));
    args_add_all(&settings, command.env);
    return (struct command){is_lldb ? "lldb" : "gdb", line.items, .env = settings.items};
}

int study_debug(const struct study_request *request) {
    const char *build_error;
    const struct finding *part = choose_part(request, &build_error);
    if (build_error || !part) {
        printf("%s",
               build_error ? build_error : "No part fails. To step through one, add its name.\n");
        return build_error ? EXIT_FAILURE : EXIT_SUCCESS;
    }
    struct build build = begin_build(request, "debug");
    struct conditions conditions = {request->valgrind ? NO_SANITIZER : part->sanitizer,
                                    request->valgrind, 0};
    struct command command;
    if (!command_for_part(&build, part, conditions, &command)) {
        printf("%s", build.build_error);
        return EXIT_FAILURE;
    }
    printf("%s: %s\n%s", part->name, part->about, part->why);
    if (request->valgrind)
        exec_command(command);

    command = in_debugger(command, *part->program);
    printf("%s`bt` shows the calls, and `up` moves towards your own.\n",
           part->result == HUNG ? "When it hangs, press Ctrl-C. " : "");
    if (find_on_path(command.program) && isatty(STDIN_FILENO))
        exec_command(command);
    printf("%s\nenv", find_on_path(command.program) ? "Type this in a terminal:"
                                                    : "Install gdb or lldb. With gdb, type:");
    for (const char *const *setting = command.env; *setting; setting++)
        printf(" %s", shell_quoted(*setting));
    printf(" %s\n", command_as_typed(command));
    return EXIT_SUCCESS;
}
