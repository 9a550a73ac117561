/* The exercise runner's command line. */
#include "commands.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char help[] =
    "Usage: exercise COMMAND [ARGUMENT]... [OPTION]...\n\n"
    "For a learner:\n"
    "  list           the exercises, and how far you are with each\n"
    "  start ID       put the files in work/ID/ and print the task; nothing is overwritten\n"
    "  check ID       compile your file and check it; exit 0 only on a pass\n"
    "  hint ID        the next of three hints\n"
    "  solution ID    the solution, and why it is so\n"
    "    --work DIR   keep your files in DIR, and not in the checkout's work/\n\n"
    "For an instructor:\n"
    "  grade DIR...   score each submitted folder; this runs its code, so use a container\n"
    "    --only LIST  just these exercises or stages, such as 1.3,1.4,2\n"
    "    --json FILE  write Gradescope's results.json, for one DIR\n"
    "    --csv FILE   write a row for each DIR\n"
    "  export DIR     write a student edition, with no solutions, to a new folder\n\n"
    "Example:\n"
    "  exercise start 1.1\n";

/* From the top of the checkout, the short name is the one to show. */
static const char *default_work(void) {
    char here[PATH_MAX], top[PATH_MAX];
    bool at_top = getcwd(here, sizeof here) && realpath(CHECKOUT, top) && strcmp(here, top) == 0;
    return at_top ? "work" : CHECKOUT "/work";
}

static int study(const char *command, const char *const *operands, int count, const char *work) {
    static const struct {
        const char *name;
        int (*run)(const struct exercise *, const char *);
    } commands[] = {{"start", study_start},
                    {"check", study_check},
                    {"hint", study_hint},
                    {"solution", study_solution}};
    if (strcmp(command, "list") == 0)
        return study_list(work);
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(command, commands[i].name) != 0)
            continue;
        if (count != 1)
            refuse("%s takes one ID, such as 1.1", command);
        return commands[i].run(exercise_named(operands[0]), work);
    }
    refuse("there is no command %s; see --help", escaped(command, strlen(command)));
}

const char *invoked_as;

int main(int argc, char **argv) {
    invoked_as = shell_quoted(argv[0]);
    static const struct option options[] = {
        {"work", required_argument, NULL, 'w'}, {"only", required_argument, NULL, 'o'},
        {"json", required_argument, NULL, 'j'}, {"csv", required_argument, NULL, 'c'},
        {"help", no_argument, NULL, 'h'},       {0}};
    const char *work = default_work();
    struct grading grading = {0};
    for (int found; (found = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (found == 'h')
            return fputs(help, stdout) == EOF;
        if (found == '?')
            return EXIT_USAGE; /* getopt_long has said why */
        *(found == 'w'   ? &work
          : found == 'o' ? &grading.only
          : found == 'j' ? &grading.json
                         : &grading.csv) = optarg;
    }
    if (optind == argc) {
        fputs(help, stderr);
        return EXIT_USAGE;
    }

    expect_set_title("the exercise runner");
    const char *command = argv[optind], *const *operands = (const char *const *)argv + optind + 1;
    int count = argc - optind - 1;
    if (strcmp(command, "grade") == 0)
        return grade(operands, grading);
    if (grading.only || grading.json || grading.csv)
        refuse("--only, --json and --csv are for grade");
    if (strcmp(command, "export") != 0)
        return study(command, operands, count, work);
    if (count != 1)
        refuse("export takes one DIR");
    return export_edition(operands[0]);
}
