/* The exercise runner's command line. */
#include "instructor.h"
#include "learner.h"

#include <getopt.h>
#include <limits.h>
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

static struct study_request request;
static struct instructor_options teaching;

#define TEACHING "grade, export and autograder"

static const struct setting {
    const char *name, *commands; /* those that take it; NULL for all */
    const char **value;          /* where its argument goes... */
    bool *flag;                  /* ...or what it sets, if it has none */
} settings[] = {{"work", NULL, &request.work, NULL},
                {"watch", "check", NULL, &request.watch},
                {"all", "check", NULL, &request.all},
                {"valgrind", "check, debug and run", NULL, &request.valgrind},
                {"only", TEACHING, &teaching.only, NULL},
                {"weights", TEACHING, &teaching.weights, NULL},
                {"slip", TEACHING, &teaching.slip, NULL},
                {"visibility", "grade and autograder", &teaching.visibility, NULL},
                {"json", "grade", &teaching.json, NULL},
                {"csv", "grade", &teaching.csv, NULL},
                {"jobs", "grade", &teaching.jobs, NULL},
                {"actions", "export", NULL, &teaching.actions}};

/* A list may be given in pieces. Any other value replaces the one before it. */
static void apply(const struct setting *setting, const char *argument) {
    bool is_list = setting->value == &teaching.only || setting->value == &teaching.weights;
    if (setting->flag)
        *setting->flag = true;
    else if (is_list && *setting->value)
        *setting->value = format("%s,%s", *setting->value, argument);
    else
        *setting->value = argument;
}

/* After `run ID` and any of our own two options, the words are the program's. */
static bool is_for_the_program(struct args operands, const char *next) {
    return operands.count == 2 && strcmp(operands.items[0], "run") == 0 && next &&
           !matches(next, "^--(valgrind$|work$|work=)");
}

/* Returns the command and its arguments. */
static struct args read_options(int argc, char **argv) {
    enum { OPERAND = 1, FIRST_SETTING = 256 }; /* getopt_long returns 1 because of the "-" */
    struct option options[COUNT_OF(settings) + 2] = {{"help", no_argument, NULL, 'h'}};
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        options[i + 1] =
            (struct option){settings[i].name, settings[i].flag ? no_argument : required_argument,
                            NULL, FIRST_SETTING + (int)i};
    struct args operands = {0};
    for (int found; !is_for_the_program(operands, argv[optind]) &&
                    (found = getopt_long(argc, argv, "-h", options, NULL)) != -1;) {
        if (found == 'h')
            exit(fputs(help, stdout) == EOF);
        if (found == OPERAND)
            args_add(&operands, optarg);
        else if (found >= FIRST_SETTING)
            apply(&settings[found - FIRST_SETTING], optarg);
        else
            exit(EXIT_USAGE); /* getopt_long has said why */
    }
    args_add_all(&operands, (const char *const *)argv + optind);
    return operands;
}

static void refuse_other_options(const char *command) {
    for (const struct setting *each = settings; each < settings + COUNT_OF(settings); each++) {
        bool is_given = each->flag ? *each->flag : *each->value != NULL;
        if (is_given && each->commands &&
            !is_listed(words_of(replaced(each->commands, ",", "")), command))
            refuse("--%s is for %s; see --help", each->name, each->commands);
    }
}

static int study(const char *command, const char *const *words, size_t count) {
    static const struct {
        const char *name;
        int (*run)(const struct study_request *);
        size_t words_max; /* after the ID */
    } commands[] = {{"start", study_start, 0}, {"task", study_task, 1},
                    {"check", study_check, 1}, {"hint", study_hint, 1},
                    {"debug", study_debug, 1}, {"run", study_run, INT_MAX},
                    {"skip", study_skip, 1},   {"solution", study_solution, 2}};
    request.work_option = request.work ? format(" --work %s", shell_quoted(request.work)) : "";
    request.work = request.work ? request.work : default_work();
    if (strcmp(command, "list") == 0)
        return study_list(&request);
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(command, commands[i].name) != 0)
            continue;
        if (count < 1 || count - 1 > commands[i].words_max)
            refuse("%s takes one ID, such as lab1 or 1.1; see --help", command);
        request.exercise = exercise_named(words[0]);
        request.words = words + 1;
        return commands[i].run(&request);
    }
    refuse("there is no command %s; see --help", escaped(command, strlen(command)));
}

int main(int argc, char **argv) {
    machine_prepare(argv[0]);
    expect_set_title("the exercise runner itself, and not your code");
    request.invoked_as = shell_quoted(argv[0]);
    struct args operands = read_options(argc, argv);
    if (operands.count == 0) {
        fputs(help, stderr);
        return EXIT_USAGE;
    }
    const char *command = operands.items[0], *const *words = operands.items + 1;
    size_t count = operands.count - 1;
    refuse_other_options(command);
    if (strcmp(command, "grade") == 0)
        return grade(words, &teaching);
    if (strcmp(command, "new") == 0) {
        if (count < 2 || count > 3)
            refuse("new takes an ID, a NAME and perhaps a TITLE, as in: new 3.5 debounce");
        return new_exercise(words[0], words[1], words[2]);
    }
    bool is_export = strcmp(command, "export") == 0;
    if (!is_export && strcmp(command, "autograder") != 0)
        return study(command, words, count);
    if (count != 1)
        refuse("%s takes one DIR", command);
    return is_export ? export_edition(words[0], &teaching) : export_autograder(words[0], &teaching);
}
