/* Sorts entries by student, and looks through their folders and archives. */
#include "submissions.h"

#include "text.h"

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
    "^([^/]+_[0-9]+)_assignsubmission_[a-z]+(_|/|$)",
    /* Blackboard: hw1_ada_attempt_DATE_ */
    "^([^/]+)_attempt_[0-9]{4}(-[0-9]{2}){5}_?",
    /* Brightspace: 42-7 - Ada King - DATE - */
    "^([0-9]+-[0-9]+ - ([^ /]| [^-/])+) - ([^-/]|-[0-9])+(- |/|$)",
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

const char *without_site_prefix(const char *name) {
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

/* The longest wins, so that selector_fetch.c is not taken for selector.c. */
const char *file_meant_by(const char *name) {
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
    if (find_site_prefix(name, is_folder ? SITES_WITH_FOLDERS : COUNT_OF(site_prefixes), groups))
        return replaced(replaced(format("%.*s", (int)groups[1].rm_eo, name), "_LATE", ""), "LATE_",
                        "");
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
            *place = lasting(sizeof **place);
        (*place)->name = name;
        args_add(&(*place)->entries, path);
    }
    return first;
}

/* ---- Archives ---- */

/* Returns NULL, or the problem. */
static const char *run_unpacker(const char *const *words, const char *folder, const char *output) {
    struct process *run =
        process_start((struct command){words[0], words + 1, .cwd = folder, .output_path = output,
                                       .max_file_size = UNPACKED_MIB_MAX << 20, .is_tool = true});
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
    struct handed_file *file = lasting(sizeof *file);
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
