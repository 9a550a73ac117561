/* The main of every check. `check PART` runs one part, and `check` alone lists them.
 * `check --all-but PART...` is for running a lab's parts on the reference. It leaves out the
 * explored ones, which `check --explored` runs. */
#include "part.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* The linker uses this empty list only for a check that has no hidden/check.c. */
__attribute__((weak)) const struct part hidden_parts[] = {{0}};

static char *program;
static const char *verdict_folder; /* NULL outside the runner */
static bool has_passed;

char **arguments_for(const char *name) {
    char **arguments = arena_alloc(3 * sizeof *arguments);
    arguments[0] = program;
    arguments[1] = format("%s", name);
    return arguments;
}

const char *learner_program(void) {
    const char *path = getenv("EXERCISE_PROGRAM");
    expect_true(path, "this part to name a program", NULL);
    return path;
}

static void tell_runner(const char *name, const char *text) {
    const char *path = verdict_folder ? format("%s/%s", verdict_folder, name) : NULL;
    if (path && !file_exists(path))
        file_write(path, text, strlen(text));
}

void note_slip(enum slip kind, const char *expected, const char *seen, const char *cause) {
    if (!verdict_folder)
        expect_failed(expected, seen, cause);
    tell_runner(format(VERDICT_SLIP, (int)kind),
                format("  expected:     %s\n  saw:          %s\n%s", expected, seen,
                       cause ? format("  likely cause: %s\n", cause) : ""));
}

void fail_step(const char *expected, const char *seen, const char *cause) {
    tell_runner(VERDICT_STEP_LOST, "");
    expect_failed(expected, seen, cause);
}

int count_open_descriptors(void) {
    int count = 0;
    for (int fd = 0; fd < 200; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    return count;
}

void expect_no_new_descriptors(int before) {
    int left = count_open_descriptors() - before;
    if (left > 0)
        note_slip(SLIP_LEAK, "every descriptor that was opened to be closed",
                  format("%d left open", left),
                  "some way out, perhaps after an error, misses a close");
}

void expect_notes(const char *what, const char *expected, const char *cause) {
    expect_text(what, notes(), expected, cause);
}

/* A part that stops half-way has not freed its memory, and a report of that would only mislead. */
static void end_part(void) {
    if (watchdog_has_fired())
        tell_runner(VERDICT_HUNG, "");
    if (!has_passed)
        _exit(EXIT_FAILURE);
}

static int run_part(const struct part *part) {
    const char *folder = getenv(VERDICT_FOLDER);
    verdict_folder = folder ? format("%s", folder) : NULL;
    setvbuf(stdout, NULL, _IONBF, 0); /* so that what the learner prints outlives a crash */
    atexit(end_part);
    part->run();
    has_passed = true;
    tell_runner(VERDICT_PASSED, "");
    return EXIT_SUCCESS;
}

/* report.c reads these lines. */
static void describe_part(const struct part *part, bool is_hidden) {
    const char *const texts[] = {part->name,        part->about,   part->cause,
                                 part->crash_cause, part->program, part->scenarios};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        puts(texts[i] ? replaced(texts[i], "\n", " ") : "");
    printf("%d %d %d %d %d %d %d %g\n", is_hidden, part->points, part->step, part->threads,
           part->explored, part->no_sanitizer, part->needs_step, part->seconds);
}

/* Returns the exit code of a child process that runs the part as a unit test, under a watchdog. */
static int run_in_child(const struct part *part) {
    pid_t child = fork();
    if (child == 0 && part->explored) { /* it finds its own hangs */
        part->run();
        exit(EXIT_SUCCESS);
    }
    if (child == 0)
        exit(RUN_TESTS(1, &program, NULL, NULL, {part->name, part->run}));
    int status = 0;
    must(child > 0 && waitpid(child, &status, 0) == child, "fork");
    if (WIFSIGNALED(status))
        printf("FAIL  %s: %s\n", part->name, strsignal(WTERMSIG(status)));
    fflush(stdout);
    return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
}

static int run_all_but(char **names, bool explored) {
    int result = EXIT_SUCCESS;
    for (const struct part *part = parts; part->name; part++) {
        bool is_wanted = part->run && part->about && !part->program && part->explored == explored;
        for (char **name = names; *name; name++)
            is_wanted &= strcmp(*name, part->name) != 0;
        int code = is_wanted ? run_in_child(part) : EXIT_SUCCESS;
        if (code != EXIT_SUCCESS && result != EXIT_FAILURE)
            result = code == EXIT_SKIP ? EXIT_SKIP : EXIT_FAILURE;
    }
    return result;
}

int main(int argc, char **argv) {
    const struct part *const lists[] = {parts, hidden_parts, NULL};
    program = argv[0];
    if (argc > 1 && strcmp(argv[1], "--all-but") == 0)
        return run_all_but(argv + 2, false);
    if (argc > 1 && strcmp(argv[1], "--explored") == 0)
        return run_all_but(argv + 2, true);
    for (size_t i = 0; lists[i]; i++) {
        for (const struct part *part = lists[i]; part->name; part++) {
            if (argc > 1 && part->run && strcmp(argv[1], part->name) == 0)
                return run_part(part);
            if (argc == 1 && part->about)
                describe_part(part, lists[i] == hidden_parts);
        }
    }
    return argc == 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
