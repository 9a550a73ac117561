/* Reads the list of exercises that CMake wrote. */
#include "catalogue.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void refuse(const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    fprintf(stderr, "exercise: %s\n", vformat(pattern, arguments));
    va_end(arguments);
    exit(EXIT_USAGE);
}

const char *exercise_file(const struct exercise *exercise, const char *name) {
    return format("%s/%s", exercise->folder, name);
}

const char *exercise_source(const struct exercise *exercise) {
    return format("%s.c", exercise->name);
}

const char *exercise_solution(const struct exercise *exercise) {
    const char *path = exercise_file(exercise, format("answers/%s", exercise_source(exercise)));
    return file_exists(path) ? path : NULL;
}

/* The task's first line is "# ID Title". */
static struct exercise *read_exercise(const char *folder) {
    struct exercise *exercise = lasting(sizeof *exercise);
    const char *base = strrchr(folder, '/') + 1;
    exercise->id = format("%.*s", (int)strcspn(base, "_"), base);
    exercise->name = base + strlen(exercise->id) + 1;
    exercise->folder = folder;
    struct args task = lines_of(file_text(exercise_file(exercise, "README.md")));
    exercise->title = replaced(task.count ? task.items[0] : "", format("# %s ", exercise->id), "");
    return exercise;
}

const struct exercise *catalogue(void) {
    const char *index = getenv("EXERCISE_INDEX");
    struct args folders = lines_of(file_text(index ? index : RECIPES "/index.txt"));
    struct exercise *first = NULL, **last = &first;
    for (size_t i = 0; i < folders.count; i++, last = &(*last)->next)
        *last = read_exercise(folders.items[i]);
    return first;
}

const struct exercise *exercise_named(const char *id) {
    for (const struct exercise *exercise = catalogue(); exercise; exercise = exercise->next) {
        if (strcmp(exercise->id, id) == 0)
            return exercise;
    }
    refuse("there is no exercise %s; `exercise list` names them", escaped(id, strlen(id)));
}
