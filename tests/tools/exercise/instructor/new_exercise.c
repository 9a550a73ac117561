/* Adds an exercise to the checkout, as a renamed copy of the sample. */
#include "instructor.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define SAMPLE CHECKOUT "/tests/tools/exercise/0.1_sample"

/* The first entry of `folder` whose name starts so, or NULL. */
static const char *entry_starting(const char *folder, const char *start) {
    struct args names = names_starting(folder, start);
    return names.count > 0 ? format("%s/%s", folder, names.items[0]) : NULL;
}

/* The new header would hide any other of its name, whether the project's or the system's. Two
 * exercises with one file name could not be told apart in a submission. */
static bool is_taken(const char *name) {
    struct args words = {0};
    for (const struct exercise *exercise = catalogue(); exercise; exercise = exercise->next) {
        if (is_listed(exercise->files, format("%s.c", name)))
            return true;
        if (words.count == 0)
            words = recipe_values(exercise, "compiler");
        args_add_all(&words, recipe_values(exercise, "flag").items);
    }
    if (strcmp(name, "check") == 0 || words.count == 0)
        return strcmp(name, "check") == 0;
    args_add_all(&words, ARGS("-E", "-x", "c", "-"));
    const char *input = format("#if __has_include(<%s.h>)\n#error taken\n#endif\n", name);
    struct command compile = {words.items[0], words.items + 1, .input = input, .is_tool = true};
    return strstr(process_run(compile)->err.data, "#error taken") != NULL;
}

static const char *renamed(const char *text, const char *name) {
    char *guard = format("EXERCISE_%s_H", name);
    for (char *at = guard; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    text = replaced(text, "sample.h", format("%s.h", name));
    return replaced(replaced(text, "sample.c", format("%s.c", name)), "SAMPLE_H", guard);
}

static void copy_renamed(const char *from, const char *to, const char *name) {
    struct args names = {0};
    if (list_folder(from, &names))
        make_folder(to);
    else
        write_text_file(to, renamed(file_text(from), name));
    for (size_t i = 0; i < names.count; i++)
        copy_renamed(format("%s/%s", from, names.items[i]),
                     format("%s/%s", to, renamed(names.items[i], name)), name);
}

int new_exercise(const char *id, const char *name, const char *title) {
    if (!matches(id, "^[1-5]\\.[1-9][0-9]?$"))
        refuse("an ID is a stage and a number, such as 3.5, and %s is not", printable(id));
    if (!matches(name, "^[a-z].{0,39}$") ||
        name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")])
        refuse("a NAME is a small letter, and up to 39 more small letters, digits or underscores");
    if (!file_exists(SAMPLE "/answers"))
        refuse("this is a student edition; add exercises to the instructor's copy");
    const char *stage = entry_starting(CHECKOUT, format("stage%c_", *id));
    const char *parent = format("%s/exercises", stage ? stage : CHECKOUT);
    const char *other = entry_starting(parent, format("%s_", id));
    if (other)
        refuse("there is already an exercise %s, in %s", id, other);
    if (is_taken(name))
        refuse("the project or the system already has a file named %s; choose another NAME", name);

    const char *folder = format("%s/%s_%s", parent, id, name);
    copy_renamed(SAMPLE, folder, name);
    const char *task = format(
        "# %s %s\n\n`larger`, in `%s.c`, should return the larger of two numbers. Mend it.\n", id,
        printable(title ? title : name), name);
    write_text_file(format("%s/README.md", folder), task);
    printf("Wrote %s\nIt is a small exercise that works. Change it into yours, and prove it with:\n"
           "  cmake --build build && build/tests/bin/exercise_proof %s && "
           "build/tests/bin/exercise_proof %s wrong\n",
           folder, id, id);
    return EXIT_SUCCESS;
}
