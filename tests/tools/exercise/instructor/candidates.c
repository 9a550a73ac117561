/* Ranks each file that was handed in by how likely it is to be the answer. */
#include "submissions.h"
#include "text.h"

#include <string.h>
#include <sys/stat.h>

enum { SOURCE_MAX = 1024 * 1024, NAMES_SHOWN = 8 };

enum rank {
    NO_CANDIDATE,
    UNTOUCHED,       /* the starter, as it was given */
    SET_ASIDE,       /* old/resume.c, resume_backup.c, test_resume.c */
    GUESSED,         /* hw1.c, which includes resume.h */
    EDITED_IN_PLACE, /* the starter, changed in a copy of the project */
    NAMED,
};

/* ---- Reading ---- */

/* Returns NULL, and gives the file a problem, if it cannot be C. */
static const char *read_source(struct handed_file *file) {
    struct stat info;
    if (!file->problem && (stat(file->path, &info) < 0 || info.st_size > SOURCE_MAX))
        file->problem = "over 1 MiB";
    if (file->problem)
        return NULL;
    const char *text = read_text(file->path);
    if (!text || starts_with(text, "{\\rtf"))
        file->problem = "not plain text";
    return file->problem ? NULL : text;
}

/* ---- Ranking ---- */

/* A student may hand in a whole checkout. The reference and the solutions in it are not theirs. */
static bool is_from_project(const char *name) {
    regmatch_t groups[3];
    if (matches(name, "(^|/)([0-9]+\\.[0-9]+_[a-z0-9_]+|lab|capstone)/answers/"))
        return true;
    if (!match_groups(name, "(^|/)((stage[1-5]_[a-z]+|tests|docs)/.*)", 3, groups))
        return false;
    const char *inner = name + groups[2].rm_so;
    return file_exists(format(CHECKOUT "/%s", inner)) ||
           matches(inner, "^stage[^/]+/(exercises/[0-9.]+_[^/]+|lab|capstone)/");
}

static bool is_in_folder(const char *name, const char *folder) {
    return strstr(format("/%s", name), format("/%s/", folder)) != NULL;
}

/* An instructor's own exercise may use the same file name as another. */
static bool is_for_another(const char *name, const struct exercise *exercise, const char *wanted) {
    for (const struct exercise *other = catalogue(); other; other = other->next) {
        if (other != exercise && is_listed(other->files, wanted) && is_in_folder(name, other->id))
            return true;
    }
    return false;
}

static bool is_set_aside(const char *name) {
    name = without_site_prefix(name);
    const char *base = base_name(name);
    return matches(format("%.*s%s", (int)(base - name), name, without_site_prefix(base)),
                   "(^|[^a-z])(old|backups?|bak|orig|original|starter|tests?)[^a-z]");
}

/* A flat folder has copies of the files that a lab replaces. */
static bool is_the_reference(const char *text, const struct exercise *exercise) {
    struct args sources = recipe_values(exercise, "replaces");
    for (size_t i = 0; i < sources.count; i++) {
        const char *path = exercise_file(exercise, format("../%s", sources.items[i]));
        if (file_exists(path) && strcmp(text, read_text(path)) == 0)
            return true;
    }
    return false;
}

/* For a C file that is named after nothing. One with a main is usually the student's own test. */
static bool is_fair_guess(const char *name, const char *text, const struct exercise *exercise,
                          bool is_sole_task) {
    bool has_main = matches(text, "int[[:space:]]+main *\\(");
    if (exercise->files.count > 1 || has_main != (recipe_value(exercise, "own_main") != NULL) ||
        matches(base_name(name), "check|test"))
        return false;
    if (is_in_folder(name, exercise->id))
        return true;
    const char *file = exercise->files.items[0];
    return exercise->is_lab
               ? is_sole_task
               : strstr(text, format("%.*s.h\"", (int)strcspn(file, "."), file)) != NULL;
}

static enum rank rank_of(struct handed_file *file, const struct exercise *exercise,
                         const char *wanted, bool is_sole_task) {
    const char *base = base_name(file->name);
    bool is_c = is_c_name(base), is_project = is_from_project(file->name);
    if (!is_c && !matches(base, "\\.txt$|^[^.]*$"))
        return NO_CANDIDATE;
    if (is_project && !ends_with(file->name, format("/%s/%s", base_name(exercise->folder), wanted)))
        return NO_CANDIDATE;
    const char *meant = file_meant_by(base);
    if ((meant ? strcmp(meant, wanted) != 0 : !is_c) ||
        is_for_another(file->name, exercise, wanted))
        return NO_CANDIDATE;
    const char *text = read_source(file);
    if (text && is_the_reference(text, exercise))
        file->problem = "a copy of the reference";
    if (!text || file->problem || (!is_c && !strstr(text, "#include")))
        return NO_CANDIDATE;

    if (strcmp(text, read_text(exercise_file(exercise, wanted))) == 0)
        return UNTOUCHED;
    if (is_project)
        return EDITED_IN_PLACE;
    if (!meant)
        return is_fair_guess(file->name, text, exercise, is_sole_task) ? GUESSED : NO_CANDIDATE;
    return is_set_aside(file->name) ? SET_ASIDE : NAMED;
}

struct candidates find_candidates(struct handed_file *files, const struct exercise *exercise,
                                  const char *wanted, bool is_sole_task) {
    enum rank best = NO_CANDIDATE;
    for (struct handed_file *file = files; file; file = file->next) {
        enum rank rank = rank_of(file, exercise, wanted, is_sole_task);
        best = rank > best ? rank : best;
    }
    /* Of files with the same text, one with the exact name is taken first. */
    struct candidates found = {.is_guess = best == GUESSED, .is_starter = best == UNTOUCHED};
    for (int pass = 1; pass <= 2 && best != NO_CANDIDATE; pass++) {
        for (struct handed_file *file = files; file; file = file->next) {
            if ((pass == 1 && strcmp(base_name(file->name), wanted) != 0) ||
                rank_of(file, exercise, wanted, is_sole_task) != best)
                continue;
            const char *text = read_source(file);
            if (!is_listed(found.texts, text)) {
                args_add(&found.names, file->name);
                args_add(&found.texts, text);
                file->is_claimed = true;
            }
        }
    }
    return found;
}

/* ---- The rest ---- */

/* A file with a problem comes first, since it may be the answer. */
const char *describe_unclaimed(const struct handed_file *files) {
    struct args names = {0}, plain = {0};
    size_t from_project = 0;
    for (const struct handed_file *file = files; file; file = file->next) {
        if (file->is_claimed)
            continue;
        if (is_from_project(file->name))
            from_project++;
        else if (file->problem)
            args_add(&names, format("%s (%s)", file->name, file->problem));
        else
            args_add(is_c_name(file->name) ? &names : &plain, file->name);
    }
    args_add_all(&names, plain.items);
    const char *list = "";
    for (size_t i = 0; i < names.count && i < NAMES_SHOWN; i++)
        list = format("%s, %s", list, names.items[i]);
    if (names.count > NAMES_SHOWN)
        list = format("%s, %zu more", list, names.count - NAMES_SHOWN);
    if (from_project > 0)
        list = format("%s, %zu of the project's own files", list, from_project);
    return *list ? list + 2 : "";
}
