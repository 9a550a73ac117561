/* Reads the exercises' recipes, which CMake wrote, and cuts a lab's texts into steps. */
#include "engine.h"

#include <stdlib.h>
#include <string.h>

void refuse(const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    fflush(stdout);
    fprintf(stderr, "exercise: %s\n", vformat(pattern, arguments));
    va_end(arguments);
    exit(EXIT_USAGE);
}

const char *exercise_file(const struct exercise *exercise, const char *name) {
    return format("%s/%s", exercise->folder, name);
}

struct args files_in(const struct exercise *exercise, const char *folder) {
    struct args paths = {0};
    for (size_t i = 0; i < exercise->files.count; i++)
        args_add(&paths, format("%s/%s", folder, exercise->files.items[i]));
    return paths;
}

bool has_solution(const struct exercise *exercise) {
    return file_exists(exercise_file(exercise, format("answers/%s", exercise->files.items[0])));
}

struct args recipe_values(const struct exercise *exercise, const char *key) {
    struct args values = {0};
    const char *start = format("%s ", key);
    for (size_t i = 0; i < exercise->recipe.count; i++) {
        if (starts_with(exercise->recipe.items[i], start))
            args_add(&values, exercise->recipe.items[i] + strlen(start));
    }
    return values;
}

const char *recipe_value(const struct exercise *exercise, const char *key) {
    struct args values = recipe_values(exercise, key);
    return values.count ? values.items[0] : NULL;
}

/* The task's first line is "# ID Title". */
static struct exercise *read_exercise(const char *id) {
    struct exercise *exercise = arena_alloc(sizeof *exercise);
    exercise->id = id;
    exercise->recipe = lines_of(file_text(format(RECIPES "/%s.txt", id)));
    exercise->folder = recipe_value(exercise, "folder");
    exercise->stage = (int)strtol(recipe_value(exercise, "stage"), NULL, 10);
    exercise->is_lab = recipe_value(exercise, "lab") != NULL;
    exercise->files = recipe_values(exercise, "file");
    struct args task = lines_of(file_text(exercise_file(exercise, "README.md")));
    exercise->title = replaced(task.count ? task.items[0] : "", format("# %s ", id), "");
    return exercise;
}

const struct exercise *catalogue(void) {
    static struct exercise *first;
    if (first)
        return first;
    const char *index = getenv("EXERCISE_INDEX");
    struct args ids = lines_of(file_text(index ? index : RECIPES "/index.txt"));
    struct exercise **last = &first;
    for (size_t i = 0; i < ids.count && *ids.items[i]; i++, last = &(*last)->next)
        *last = read_exercise(ids.items[i]);
    return first;
}

const struct exercise *exercise_named(const char *id) {
    for (const struct exercise *exercise = catalogue(); exercise; exercise = exercise->next) {
        if (strcmp(exercise->id, id) == 0)
            return exercise;
    }
    refuse("there is no exercise %s; `exercise list` names them", escaped(id, strlen(id)));
}

/* ---- Steps ---- */

#define TASK_HEADING "## Step "
#define HINTS_HEADING "# Step "
#define MARK "// from step "

static const char *section(const struct exercise *exercise, const char *file, const char *heading,
                           int step) {
    struct args lines = lines_of(file_text(exercise_file(exercise, file))), kept = {0};
    int current = 0;
    for (size_t i = 0; i < lines.count; i++) {
        current += exercise->is_lab && starts_with(lines.items[i], heading);
        bool is_comment = starts_with(lines.items[i], "<!--") && ends_with(lines.items[i], "-->");
        if ((current == step || step == ALL_STEPS) && !is_comment)
            args_add(&kept, lines.items[i]);
    }
    while (kept.count > 0 && !*kept.items[kept.count - 1])
        kept.count--;
    return lines_joined(kept, "");
}

int step_count(const struct exercise *exercise) {
    const char *task = file_text(exercise_file(exercise, "README.md"));
    return exercise->is_lab ? occurrences(task, "\n" TASK_HEADING) : 0;
}

const char *step_task(const struct exercise *exercise, int step) {
    return section(exercise, "README.md", TASK_HEADING, step);
}

const char *step_hints(const struct exercise *exercise, int step) {
    return section(exercise, "hints.md", HINTS_HEADING, step);
}

const char *step_title(const struct exercise *exercise, int step) {
    const char *task = step_task(exercise, step);
    return replaced(format("%.*s", (int)strcspn(task, "\n"), task),
                    format(TASK_HEADING "%d: ", step), "");
}

step_set optional_steps(const struct exercise *exercise) {
    step_set steps = 0;
    for (int step = step_count(exercise); step > 0; step--) {
        if (ends_with(step_title(exercise, step), "(optional)"))
            steps |= STEP_BIT(step);
    }
    return steps;
}

int step_named(const struct exercise *exercise, const char *word) {
    if (!exercise->is_lab || !*word || word[strspn(word, "0123456789")])
        return 0;
    long step = strtol(word, NULL, 10);
    if (step < 1 || step > step_count(exercise))
        refuse("%s has steps 1 to %d", exercise->id, step_count(exercise));
    return (int)step;
}

static const char *uncommented(const char *line) {
    const char *comment = past_blanks(line);
    if (!starts_with(comment, "//"))
        return line;
    return format("%.*s%s", (int)(comment - line), line, comment + 2 + (comment[2] == ' '));
}

const char *solution_at_step(const char *text, int step, step_set skipped) {
    enum { DEPTH_MAX = 16 };
    struct {
        bool is_kept, is_stand_in;
    } levels[DEPTH_MAX] = {{.is_kept = true}};
    size_t depth = 0;
    struct args lines = lines_of(text), kept = {0};
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i], *mark = past_blanks(line);
        if (starts_with(mark, MARK) && depth + 1 < DEPTH_MAX) {
            int from = (int)strtol(mark + strlen(MARK), NULL, 10);
            bool is_reached = from <= step && !has_step(skipped, from);
            depth++;
            levels[depth].is_kept = levels[depth - 1].is_kept && is_reached;
            levels[depth].is_stand_in = false;
        } else if (depth > 0 && strcmp(mark, "// before that") == 0) {
            levels[depth].is_kept = levels[depth - 1].is_kept && !levels[depth].is_kept;
            levels[depth].is_stand_in = true;
        } else if (depth > 0 && strcmp(mark, "// end") == 0) {
            depth--;
        } else if (levels[depth].is_kept) {
            args_add(&kept, levels[depth].is_stand_in ? uncommented(line) : line);
        }
    }
    if (depth > 0)
        refuse("the solution has a `" MARK "N` with no `// end`");
    return lines_joined(kept, "");
}
