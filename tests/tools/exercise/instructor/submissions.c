/* Sorts entries by student, looks through their folders and archives, and picks out the answers. */
#include "instructor.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* ---- Names ---- */

/* The first group of each is the student. It includes any number, since two may share a name. */
enum { SITES_WITH_FOLDERS = 3 };
static const char *const site_prefixes[] = {
    /* Moodle: Ada King_42_assignsubmission_file_ */
    "^([^/]+)_assignsubmission_[a-z]+(_|/|$)",
    /* Blackboard: hw1_ada_attempt_DATE_ */
    "^([^/]+)_attempt_[0-9]{4}(-[0-9]{2}){5}_?",
    /* Brightspace: 42-7 - Ada King - DATE - , perhaps with no blank after the name */
    "^([0-9]+-[0-9]+ - ([^-/]|-[^ /])*[^- /]) ?- ([^-/]|-[0-9])+(- |/|$)",
    /* Canvas, from a quiz: kingada42_question_7_1234_ */
    "^([^/]+)_question_[0-9]+_[0-9]+_",
    /* Canvas, when marking is anonymous: anon_k3Xq9_LATE_1234_ */
    "^((LATE_)?anon_(LATE_)?[a-z0-9]{5}(_LATE)?)_([0-9]+_|(text|link)\\.html$)",
    /* Canvas: kingada_LATE_42_1234_, or a group's name. The name has no other long number. */
    "^([^_/]+(_([0-9]?|[^_/]*[^0-9_/][^_/]*))*_[0-9]{2,})_([0-9]{2,}_|(text|link)\\.html$)",
};

static bool find_site_prefix(const char *name, size_t sites, regmatch_t groups[2]) {
    for (size_t i = 0; i < sites; i++) {
        if (match_groups(name, site_prefixes[i], 2, groups))
            return true;
    }
    return false;
}

/* The name as the student had it, before a course site added to it. */
static const char *without_site_prefix(const char *name) {
    regmatch_t groups[2];
    return find_site_prefix(name, COUNT_OF(site_prefixes), groups) ? name + groups[0].rm_eo : name;
}

bool is_c_name(const char *name) {
    return matches(name, "\\.(c|cc|cpp)(\\.c|\\.txt|[ ._-]?\\(?[0-9]+\\)?| copy| )*$");
}

/* Finds the file's name, less its .c, as a whole word. The second group is that word. */
static bool find_word(const char *name, const char *file, regmatch_t groups[3]) {
    const char *pattern = format("(^|[^a-z])(%.*s)([^a-z]|$)", (int)strcspn(file, "."), file);
    return match_groups(name, replaced(pattern, "_", "[ _-]?"), 3, groups);
}

/* The exercise's file that this is named after, or NULL. For "Ada_Resume (2).c", it is resume.c.
 * The longest wins, so that selector_fetch.c is not taken for selector.c. */
static const char *file_meant_by(const char *name) {
    const char *longest = NULL;
    regmatch_t groups[3];
    name = without_site_prefix(name);
    for (const struct exercise *exercise = catalogue(); exercise; exercise = exercise->next) {
        for (size_t i = 0; i < exercise->files.count; i++) {
            const char *file = exercise->files.items[i];
            if ((!longest || strlen(file) > strlen(longest)) && find_word(name, file, groups))
                longest = file;
        }
    }
    return longest;
}

/* The student whom the name starts with, or NULL. */
static const char *owner_in_name(const char *name, bool is_folder) {
    regmatch_t groups[3];
    if (find_site_prefix(name, is_folder ? SITES_WITH_FOLDERS : COUNT_OF(site_prefixes), groups)) {
        const char *owner = format("_%.*s_", (int)groups[1].rm_eo, name);
        owner = replaced(replaced(owner, "_LATE_", "_"), "_late_", "_");
        return format("%.*s", (int)strlen(owner) - 2, owner + 1);
    }
    const char *file = !is_folder && is_c_name(name) ? file_meant_by(name) : NULL;
    if (!file || !find_word(name, file, groups))
        return NULL;
    int length = (int)groups[2].rm_so;
    while (length > 0 && strchr(" ._-", name[length - 1]))
        length--;
    return length > 0 ? format("%.*s", length, name) : NULL;
}

enum { ENTRIES_MAX = 20000, ARCHIVES_MAX = 20, UNPACKED_MIB_MAX = 200, UNPACK_SECONDS = 60 };

/* ---- Students ---- */

struct student *students_among(const char *const *entries) {
    struct student *first = NULL;
    for (; *entries; entries++) {
        struct stat info;
        bool is_folder = stat(*entries, &info) == 0 && S_ISDIR(info.st_mode);
        char *path = format("%s", *entries);
        while (strlen(path) > 1 && ends_with(path, "/"))
            path[strlen(path) - 1] = '\0';
        const char *base = base_name(path), *owner = owner_in_name(base, is_folder);
        const char *name = owner ? format("%.*s%s", (int)(base - path), path, owner) : *entries;
        struct student **place = &first;
        while (*place && strcmp((*place)->name, name) != 0)
            place = &(*place)->next;
        if (!*place)
            *place = arena_alloc(sizeof **place);
        (*place)->name = name;
        args_add(&(*place)->entries, path);
    }
    return first;
}

/* ---- Archives ---- */

/* Returns NULL, or the problem. */
static const char *run_unpacker(const char *const *words, const char *folder, const char *output) {
    struct process *run = process_start(
        (struct command){words[0], words + 1, .cwd = folder, .output_path = output,
                         .max_file_size = (long)UNPACKED_MIB_MAX * MIB, .is_tool = true});
    bool has_ended = process_wait_at_most(run, scaled(UNPACK_SECONDS));
    bool only_warned = run->exit_code == 1 && strcmp(words[0], "unzip") == 0;
    if (has_ended && (run->exit_code == 0 || only_warned))
        return NULL;
    return format("cannot be unpacked: it is damaged, has a password or holds over %d MiB",
                  UNPACKED_MIB_MAX);
}

/* Neither program writes outside the folder that it runs in. The first run puts all the contents in
 * one file, so that the limit on a file's size is a limit on the whole. */
static const char *unpack(const char *archive, const char *folder) {
    bool is_zip = matches(archive, "\\.zip$");
    const char *program = is_zip ? "unzip" : "tar", *link = format("%s.archive", folder);
    const char *whole = format("%s.whole", folder);
    char full_path[PATH_MAX];
    if (!find_on_path(program))
        return format("install %s to unpack it", program);
    if (!realpath(archive, full_path) || mkdir(folder, 0777) < 0 || symlink(full_path, link) < 0)
        return strerror(errno);
    file_write(whole, "", 0);
    const char *problem = run_unpacker(
        is_zip ? ARGS(program, "-p", "-P", "", link) : ARGS(program, "-xOf", link), folder, whole);
    unlink(whole);
    if (problem)
        return problem;
    return run_unpacker(is_zip ? ARGS(program, "-qo", "-P", "", link) : ARGS(program, "-xof", link),
                        folder, NULL);
}

/* ---- Files ---- */

struct search {
    const char *scratch;
    struct handed_file **last;
    int entries, archives;
};

static void add_file(struct search *search, const char *path, const char *name,
                     const char *problem) {
    struct handed_file *file = arena_alloc(sizeof *file);
    *file = (struct handed_file){path, *name ? name : base_name(path),
                                 .problem = problem ? format("%s", problem) : NULL};
    *search->last = file;
    search->last = &file->next;
}

/* What an editor, git, Finder, Windows or a build leaves behind. */
static bool is_clutter(const char *path) {
    return matches(base_name(path), "^\\.|^(__MACOSX|Thumbs\\.db|desktop\\.ini)$|\\.dSYM$") ||
           (file_exists(format("%s/CMakeCache.txt", path)) &&
            !file_exists(format("%s/CMakeLists.txt", path)));
}

static void visit(struct search *search, const char *path, const char *name, bool follow_link);

static void visit_folder(struct search *search, const char *path, const char *name) {
    struct args names = {0};
    if (!list_folder(path, &names))
        add_file(search, path, name, strerror(errno));
    for (size_t i = 0; i < names.count && search->entries < ENTRIES_MAX; i++) {
        const char *inner = format("%s/%s", path, names.items[i]);
        if (++search->entries == ENTRIES_MAX)
            add_file(search, path, name, format("the search stopped at %d files", ENTRIES_MAX));
        else if (!is_clutter(inner))
            visit(search, inner, format("%s%s%s", name, *name ? "/" : "", names.items[i]), false);
    }
}

static void visit_archive(struct search *search, const char *path, const char *name) {
    const char *folder = format("%s/%d", search->scratch, ++search->archives);
    const char *problem =
        search->archives > ARCHIVES_MAX ? "too many archives" : unpack(path, folder);
    if (problem)
        add_file(search, path, name, problem);
    else
        visit_folder(search, folder, name);
}

/* A link inside a submission could lead to the solution, or to another student's work. */
static void visit(struct search *search, const char *path, const char *name, bool follow_link) {
    struct stat info;
    if ((follow_link ? stat : lstat)(path, &info) < 0)
        add_file(search, path, name, strerror(errno));
    else if (S_ISDIR(info.st_mode))
        visit_folder(search, path, name);
    else if (!S_ISREG(info.st_mode))
        add_file(search, path, name, S_ISLNK(info.st_mode) ? "a link" : "not a regular file");
    else if (matches(path, "\\.(zip|tar|tgz|tar(-[0-9]+)?\\.(gz|bz2|xz))$"))
        visit_archive(search, path, name);
    else
        add_file(search, path, name, access(path, R_OK) < 0 ? strerror(errno) : NULL);
}

struct handed_file *files_of(const struct student *student, const char *scratch) {
    struct handed_file *first = NULL;
    struct search search = {scratch, .last = &first};
    for (size_t i = 0; i < student->entries.count; i++) {
        const char *path = student->entries.items[i];
        visit(&search, path, student->entries.count > 1 ? base_name(path) : "", true);
    }
    return first;
}

/* ---- Ranking each file by how likely it is to be the answer ---- */

enum { NAMES_SHOWN = 8 };

enum rank {
    NO_CANDIDATE,
    UNTOUCHED,       /* the starter, as it was given */
    SET_ASIDE,       /* old/resume.c, resume_backup.c, test_resume.c */
    GUESSED,         /* hw1.c, which includes resume.h */
    EDITED_IN_PLACE, /* the starter, changed in a copy of the project */
    NAMED,
};

/* Returns NULL, and gives the file a problem, if it cannot be C. */
static const char *read_source(struct handed_file *file) {
    struct stat info;
    if (!file->problem && (stat(file->path, &info) < 0 || info.st_size > MIB))
        file->problem = "over 1 MiB";
    if (file->problem)
        return NULL;
    const char *text = read_text(file->path);
    if (!text || starts_with(text, "{\\rtf"))
        file->problem = "not plain text";
    return file->problem ? NULL : text;
}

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
    struct args shown =
        lines_between(names, 0, names.count < NAMES_SHOWN ? names.count : NAMES_SHOWN);
    if (names.count > NAMES_SHOWN)
        args_add(&shown, format("%zu more", names.count - NAMES_SHOWN));
    if (from_project > 0)
        args_add(&shown, format("%zu of the project's own files", from_project));
    return joined(shown, ", ");
}
