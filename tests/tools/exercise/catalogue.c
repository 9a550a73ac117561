/* Reads the list of exercises, and their recipes, which CMake wrote. */
#include "catalogue.h"

#include <stdio.h>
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
    struct exercise *exercise = lasting(sizeof *exercise);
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
