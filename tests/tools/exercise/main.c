/* The exercise runner's command line. */
#include "instructor.h"
#include "learner.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char help[] =
    "Usage: exercise COMMAND [ARGUMENT]... [OPTION]...\n\n"
    "For a learner. An ID is a lab, such as lab1, or an exercise, such as 1.1.\n"
    "  list                   the labs and exercises, and how far you are with each\n"
    "  start ID               put the files in work/ID/ and print the task; never overwrites\n"
    "  task ID [STEP]         print the task, or that of a lab's current step\n"
    "  check ID [STEP|PART]   compile and check, up to the first failure; exit 0 only on a pass\n"
    "    --watch              check again after each save\n"
    "    --all                go on after a failure, and give the score\n"
    "  hint ID [STEP]         the next of three hints\n"
    "  skip ID [STEP]         pass over an optional step of a lab\n"
    "  debug ID [STEP|PART]   open the failing part in gdb or lldb\n"
    "  run ID [PROGRAM] ...   run a real program on your lab's code, with these arguments\n"
    "    --out FILE           after the ID: also write a page that replays the run\n"
    "  solution ID [STEP] [FILE]\n"
    "                         the solution, and why it is so\n"
    "    --valgrind           with check, debug or run: use Valgrind\n"
    "    --work DIR           keep your files in DIR, and not in the checkout's work/\n\n"
    "For an instructor:\n"
    "  grade SUBMISSION...    score folders, archives or files; this runs them, so use a "
    "container\n"
    "    --csv FILE           write a row for each student\n"
    "    --json FILE          write Gradescope's results.json, for one student\n"
    "    --jobs N             how many answers to check at once; usually one on each core\n"
    "  export DIR             write a student edition, with nothing that is meant for teachers\n"
    "    --actions            add a GitHub Actions workflow that checks work/\n"
    "  autograder DIR         write the folder to zip for Gradescope\n"
    "  new ID NAME [TITLE]    add an exercise, as in: new 3.5 debounce\n"
    "  With grade, export and autograder:\n"
    "    --only LIST          just these, such as 1.3,2,labs,capstone; a lab counts only if named\n"
    "    --weights LIST       the points that each is worth, such as 1.3=5,2=7.5,capstone=60\n"
    "    --slip PERCENT       what a leak, or a failed part with no points, costs; usually 20\n"
    "    --visibility WHEN    not with export: when Gradescope shows hidden parts; "
    "after_published\n"
    "                         (the default), after_due_date, hidden or visible\n\n"
    "Example:\n"
    "  exercise start lab1\n";

/* From the top of the checkout, the short name is the one to show. */
static const char *default_work(void) {
    char here[PATH_MAX], top[PATH_MAX];
    bool at_top = getcwd(here, sizeof here) && realpath(CHECKOUT, top) && strcmp(here, top) == 0;
    return at_top ? "work" : CHECKOUT "/work";
}

/* `operands` are the command and its arguments. */
static int study(struct args operands, struct study_request *request) {
    static const struct {
        const char *name;
        int (*run)(const struct study_request *);
        size_t words_max; /* after the ID */
        bool takes_valgrind;
    } commands[] = {{"start", study_start, 0, false}, {"task", study_task, 1, false},
                    {"check", study_check, 1, true},  {"hint", study_hint, 1, false},
                    {"debug", study_debug, 1, true},  {"run", study_run, INT_MAX, true},
                    {"skip", study_skip, 1, false},   {"solution", study_solution, 2, false}};
    const char *command = operands.items[0];
    if (strcmp(command, "list") == 0)
        return study_list(request);
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(command, commands[i].name) != 0)
            continue;
        if (operands.count < 2 || operands.count - 2 > commands[i].words_max)
            refuse("%s takes one ID, such as lab1 or 1.1; see --help", command);
        if (request->valgrind && !commands[i].takes_valgrind)
            refuse("--valgrind is for check, debug and run");
        request->exercise = exercise_named(operands.items[1]);
        request->words = operands.items + 2;
        return commands[i].run(request);
    }
    refuse("there is no command %s; see --help", escaped(command, strlen(command)));
}

static int instruct(struct args operands, const struct instructor_options *options) {
    const char *command = operands.items[0];
    if (options->actions && strcmp(command, "export") != 0)
        refuse("--actions is for export");
    if (strcmp(command, "grade") == 0)
        return grade(operands.items + 1, options);
    if (options->json || options->csv || options->jobs)
        refuse("--json, --csv and --jobs are for grade");
    if (operands.count != 2)
        refuse("%s takes one DIR", command);
    if (strcmp(command, "autograder") == 0)
        return export_autograder(operands.items[1], options);
    if (options->visibility)
        refuse("--visibility is for grade and autograder; a student edition has no hidden parts");
    return export_edition(operands.items[1], options);
}

static void set_instructor_option(struct instructor_options *options, int letter,
                                  const char *value) {
    static const char letters[] = "oesijcJ";
    const char **const fields[] = {&options->only,       &options->weights, &options->slip,
                                   &options->visibility, &options->json,    &options->csv,
                                   &options->jobs};
    if (letter == 'A') {
        options->actions = true;
        return;
    }
    const char **field = fields[strchr(letters, letter) - letters];
    bool is_list = field == &options->only || field == &options->weights;
    *field = is_list && *field ? format("%s,%s", *field, value) : value;
}

/* After `run ID` and any of our own two options, the words are the program's. */
static bool is_for_the_program(struct args operands, const char *next) {
    return operands.count == 2 && strcmp(operands.items[0], "run") == 0 && next &&
           strcmp(next, "--valgrind") != 0 && strcmp(next, "--work") != 0 &&
           !starts_with(next, "--work=");
}

static struct args read_options(int argc, char **argv, struct study_request *request,
                                struct instructor_options *teaching) {
    static const struct option options[] = {{"work", required_argument, NULL, 'w'},
                                            {"only", required_argument, NULL, 'o'},
                                            {"json", required_argument, NULL, 'j'},
                                            {"csv", required_argument, NULL, 'c'},
                                            {"weights", required_argument, NULL, 'e'},
                                            {"slip", required_argument, NULL, 's'},
                                            {"visibility", required_argument, NULL, 'i'},
                                            {"jobs", required_argument, NULL, 'J'},
                                            {"actions", no_argument, NULL, 'A'},
                                            {"watch", no_argument, NULL, 'W'},
                                            {"all", no_argument, NULL, 'a'},
                                            {"valgrind", no_argument, NULL, 'v'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    enum { OPERAND = 1 }; /* what getopt_long returns for one, because of the "-" */
    struct args operands = {0};
    for (int found; !is_for_the_program(operands, argv[optind]) &&
                    (found = getopt_long(argc, argv, "-h", options, NULL)) != -1;) {
        if (found == 'h')
            exit(fputs(help, stdout) == EOF);
        if (found == '?')
            exit(EXIT_USAGE); /* getopt_long has said why */
        if (found == OPERAND)
            args_add(&operands, optarg);
        else if (found == 'W' || found == 'a' || found == 'v')
            *(found == 'W'   ? &request->watch
              : found == 'a' ? &request->all
                             : &request->valgrind) = true;
        else if (found == 'w')
            request->work = optarg;
        else
            set_instructor_option(teaching, found, optarg);
    }
    args_add_all(&operands, (const char *const *)argv + optind);
    return operands;
}

int main(int argc, char **argv) {
    machine_prepare(argv[0]);
    expect_set_title("the exercise runner itself, and not your code");
    struct study_request request = {.invoked_as = shell_quoted(argv[0])};
    struct instructor_options teaching = {0};
    struct args operands = read_options(argc, argv, &request, &teaching);
    if (operands.count == 0) {
        fputs(help, stderr);
        return EXIT_USAGE;
    }
    request.work_option = request.work ? format(" --work %s", shell_quoted(request.work)) : "";
    request.work = request.work ? request.work : default_work();

    const char *command = operands.items[0];
    if ((request.watch || request.all) && strcmp(command, "check") != 0)
        refuse("--watch and --all are for check");
    if (request.valgrind && is_listed(words_of("grade export autograder new"), command))
        refuse("--valgrind is for check, debug and run");
    if (is_listed(words_of("grade export autograder"), command))
        return instruct(operands, &teaching);
    if (teaching.only || teaching.weights || teaching.slip || teaching.visibility ||
        teaching.json || teaching.csv || teaching.jobs || teaching.actions)
        refuse("that option is for grade, export or autograder; see --help");
    if (strcmp(command, "new") != 0)
        return study(operands, &request);
    if (operands.count < 3 || operands.count > 4)
        refuse("new takes an ID, a NAME and perhaps a TITLE, as in: new 3.5 debounce");
    return new_exercise(operands.items[1], operands.items[2], operands.items[3]);
}
