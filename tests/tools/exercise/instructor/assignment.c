/* Reads --only, --weights, --slip and --visibility. */
#include "instructor.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { WEIGHT_MAX = 10000 };

/* A setting, and where it was given, for messages: "--only" or "assignment.txt, line 4". */
struct setting {
    const char *value, *source;
};

struct saved {
    struct setting only, weights, slip;
};

/* The words between commas and blanks, in small letters. */
static struct args items_of(const char *list) {
    char *text = format("%s", list ? list : "");
    for (char *at = text; *at; at++)
        *at = (char)(*at == ',' || *at == '\t' ? ' ' : tolower((unsigned char)*at));
    return words_of(text);
}

/* One ID that is there twice is most likely a typing mistake for another. */
static void refuse_repeats(struct args words, const char *source) {
    struct args ids = {0};
    for (size_t i = 1; i < words.count; i++) {
        const char *id = format("%.*s", (int)strcspn(words.items[i], "="), words.items[i]);
        if (is_listed(ids, id))
            refuse("%s: \"%s\" is given twice", source, printable(id));
        args_add(&ids, id);
    }
}

/* The runner's own tests have other exercises, and so a file of their own. */
static struct saved read_saved_settings(void) {
    const char *path = getenv("EXERCISE_INDEX") ? ASSIGNMENT_FILE : CHECKOUT "/" ASSIGNMENT_FILE;
    const char *text = file_exists(path) ? read_text(path) : "";
    if (!text)
        refuse("%s is not plain text; save it as UTF-8", path);
    struct saved saved = {0};
    struct args lines = lines_of(text);
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i], *source = format("%s, line %zu", path, i + 1);
        struct args words = items_of(format("%.*s", (int)strcspn(line, "#"), line));
        if (words.count == 0)
            continue;
        struct setting *setting = strcmp(words.items[0], "only") == 0      ? &saved.only
                                  : strcmp(words.items[0], "weights") == 0 ? &saved.weights
                                  : strcmp(words.items[0], "slip") == 0    ? &saved.slip
                                                                           : NULL;
        if (!setting || setting->value)
            refuse("%s: \"%s\" %s", source, printable(words.items[0]),
                   setting ? "is given twice" : "is not only, weights or slip");
        refuse_repeats(words, source);
        *setting = (struct setting){joined(lines_between(words, 1, words.count), " "), source};
    }
    if (file_exists(path) && !saved.only.value && !saved.weights.value && !saved.slip.value)
        refuse("%s has no rules in it; write them again, or remove the file", path);
    return saved;
}

/* A stage's number means its exercises, and not its lab. */
static bool is_meant(const struct exercise *exercise, const char *word) {
    return strcmp(exercise->id, word) == 0 || starts_with(exercise->id, format("%s.", word)) ||
           (strcmp(word, "labs") == 0 && starts_with(exercise->id, "lab"));
}

static bool names_an_exercise(const char *word) {
    const struct exercise *exercise = catalogue();
    while (exercise && !is_meant(exercise, word))
        exercise = exercise->next;
    return exercise != NULL;
}

static struct assignment choose(struct setting only) {
    struct args words = items_of(only.value);
    size_t room = 1;
    for (const struct exercise *exercise = catalogue(); exercise; exercise = exercise->next)
        room++;
    struct assignment chosen = {.tasks = arena_alloc(room * sizeof *chosen.tasks)};
    for (const struct exercise *exercise = catalogue(); exercise; exercise = exercise->next) {
        bool is_chosen = !only.value && !exercise->is_lab;
        for (size_t i = 0; i < words.count; i++)
            is_chosen |= is_meant(exercise, words.items[i]);
        if (is_chosen)
            chosen.tasks[chosen.count++] = (struct task){exercise, -1};
    }
    for (size_t i = 0; i < words.count; i++) {
        if (!names_an_exercise(words.items[i]))
            refuse("%s: there is no exercise or stage %s", only.source, printable(words.items[i]));
    }
    if (only.value && words.count == 0)
        refuse("%s: give IDs or stages, such as 1.3,1.4,2,lab3", only.source);
    return chosen;
}

/* Digits, perhaps with a point among them. Returns -1 for anything else. */
static double plain_number(const char *text) {
    char *end;
    double number = strtod(text, &end);
    return end > text && !*end && !text[strspn(text, "0123456789.")] ? number : -1;
}

/* A later weight replaces an earlier one, so 2=5,2.4=20 makes one exception. */
static void weigh(struct assignment *assignment, struct setting weights, bool must_apply) {
    struct args words = items_of(weights.value);
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i], *equals = strchr(word, '=');
        double weight = equals ? plain_number(equals + 1) : -1;
        if ((weight < 0.01 && weight != 0) || weight > (double)WEIGHT_MAX)
            refuse("%s: %s is not ID=POINTS, with POINTS 0, or from 0.01 to %d", weights.source,
                   printable(word), WEIGHT_MAX);
        const char *id = format("%.*s", (int)(equals - word), word);
        bool applies = false;
        for (size_t k = 0; k < assignment->count; k++) {
            if (is_meant(assignment->tasks[k].exercise, id)) {
                assignment->tasks[k].weight = weight;
                applies = true;
            }
        }
        if (!applies && (must_apply || !names_an_exercise(id)))
            refuse("%s: %s is not among those to be graded; see --only", weights.source,
                   printable(id));
    }
}

static int read_slip(struct setting slip) {
    double percent = slip.value ? plain_number(slip.value) : (double)SLIP_PERCENT;
    if (percent < 0 || percent > 100 || percent != (int)percent)
        refuse("%s: give a whole number of percent, from 0 to 100", slip.source);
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
    struct saved saved = read_saved_settings();
    struct setting only = options->only ? (struct setting){options->only, "--only"} : saved.only;
    struct setting slip = options->slip ? (struct setting){options->slip, "--slip"} : saved.slip;

    struct assignment assignment = choose(only);
    assignment.slip_percent = read_slip(slip);
    assignment.visibility = read_visibility(options->visibility);
    assignment.is_subset = options->only != NULL;
    weigh(&assignment, saved.weights, !options->only);
    weigh(&assignment, (struct setting){options->weights, "--weights"}, true);
    if (only.value || slip.value || options->weights)
        assignment.text = as_text(&assignment);
    return assignment;
}
