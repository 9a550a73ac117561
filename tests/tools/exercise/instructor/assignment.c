/* Reads --only, --weights, --slip and --visibility. */
#include "assess.h"
#include "instructor.h"
#include "text.h"

#include <stdlib.h>
#include <string.h>

enum { WEIGHT_MAX = 10000 };

static struct args items_of(const char *list) {
    return words_of(replaced(list ? list : "", ",", " "));
}

/* The runner's own tests have other exercises, to which the file does not apply. */
static const char *saved_option(const char *name) {
    const char *path = CHECKOUT "/" ASSIGNMENT_FILE, *start = format("%s ", name);
    if (getenv("EXERCISE_INDEX") || !file_exists(path))
        return NULL;
    struct args lines = lines_of(file_text(path));
    for (size_t i = 0; i < lines.count; i++) {
        if (starts_with(lines.items[i], start))
            return lines.items[i] + strlen(start);
    }
    return NULL;
}

/* A stage's number means its exercises, and not its lab. */
static bool is_meant(const struct exercise *exercise, const char *word) {
    return strcmp(exercise->id, word) == 0 || starts_with(exercise->id, format("%s.", word)) ||
           (strcmp(word, "labs") == 0 && starts_with(exercise->id, "lab"));
}

static void choose(struct assignment *assignment, const char *only) {
    struct args words = items_of(only), used = {0};
    size_t room = 1;
    for (const struct exercise *exercise = catalogue(); exercise; exercise = exercise->next)
        room++;
    assignment->tasks = lasting(room * sizeof *assignment->tasks);
    for (const struct exercise *exercise = catalogue(); exercise; exercise = exercise->next) {
        size_t before = used.count;
        for (size_t i = 0; i < words.count; i++) {
            if (is_meant(exercise, words.items[i]))
                args_add(&used, words.items[i]);
        }
        if (only ? used.count > before : !exercise->is_lab)
            assignment->tasks[assignment->count++] = (struct task){exercise, -1};
    }
    for (size_t i = 0; i < words.count; i++) {
        if (!is_listed(used, words.items[i]))
            refuse("--only: there is no exercise or stage %s", printable(words.items[i]));
    }
    if (only && words.count == 0)
        refuse("--only takes IDs or stages, such as 1.3,1.4,2,lab3");
}

/* Digits, perhaps with a point among them. Returns -1 for anything else. */
static double plain_number(const char *text) {
    char *end;
    double number = strtod(text, &end);
    return end > text && !*end && !text[strspn(text, "0123456789.")] ? number : -1;
}

/* A later weight replaces an earlier one, so 2=5,2.4=20 makes one exception. */
static void weigh(struct assignment *assignment, const char *weights, bool must_apply) {
    struct args words = items_of(weights);
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i], *equals = strchr(word, '=');
        double weight = equals ? plain_number(equals + 1) : -1;
        if ((weight < 0.01 && weight != 0) || weight > (double)WEIGHT_MAX)
            refuse("--weights: %s is not ID=POINTS, with POINTS 0, or from 0.01 to %d",
                   printable(word), WEIGHT_MAX);
        const char *id = format("%.*s", (int)(equals - word), word);
        bool applies = false;
        for (size_t k = 0; k < assignment->count; k++) {
            if (is_meant(assignment->tasks[k].exercise, id)) {
                assignment->tasks[k].weight = weight;
                applies = true;
            }
        }
        if (must_apply && !applies)
            refuse("--weights: %s is not among those to be graded; see --only", printable(id));
    }
}

static int read_slip(const char *text) {
    double percent = text ? plain_number(text) : (double)SLIP_PERCENT;
    if (percent < 0 || percent > 100 || percent != (int)percent)
        refuse("--slip takes a whole number of percent, from 0 to 100");
    return (int)percent;
}

static const char *read_visibility(const char *text) {
    if (text && !is_listed(words_of("hidden after_due_date after_published visible"), text))
        refuse("--visibility takes hidden, after_due_date, after_published or visible");
    return text ? text : "after_published";
}

static const char *as_text(const struct assignment *assignment) {
    const char *ids = "", *weights = "";
    for (const struct task *task = assignment->tasks; task < assignment->tasks + assignment->count;
         task++) {
        ids = format("%s %s", ids, task->exercise->id);
        if (task->weight >= 0)
            weights = format("%s %s=%.10g", weights, task->exercise->id, task->weight);
    }
    return format("# `build/bin/exercise grade work` scores your work by these rules.\n"
                  "# only: what counts. weights: the points that each is worth, if not its own.\n"
                  "# slip: the percentage that a slip costs (see docs/exercises.md).\n"
                  "only%s\nweights%s\nslip %d\n",
                  ids, weights, assignment->slip_percent);
}

struct assignment read_assignment(const struct instructor_options *options) {
    const char *only = options->only ? options->only : saved_option("only");
    const char *slip = options->slip ? options->slip : saved_option("slip");
    struct assignment assignment = {.slip_percent = read_slip(slip),
                                    .visibility = read_visibility(options->visibility),
                                    .is_subset = options->only != NULL};
    choose(&assignment, only);
    weigh(&assignment, saved_option("weights"), false);
    weigh(&assignment, options->weights, true);
    if (only || slip || options->weights)
        assignment.text = as_text(&assignment);
    return assignment;
}
