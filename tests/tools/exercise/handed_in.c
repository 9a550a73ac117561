/* Sorts entries by student, and looks through their folders and archives. */
#include "handed_in.h"

#include "file_names.h"
#include "paths.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ENTRIES_MAX = 20000, ARCHIVES_MAX = 20, UNPACKED_MIB_MAX = 200, UNPACK_SECONDS = 60 };

/* ---- Students ---- */

struct student *students_among(const char *const *entries) {
    struct student *first = NULL;
    for (; *entries; entries++) {
        struct stat info;
        bool is_folder = stat(*entries, &info) == 0 && S_ISDIR(info.st_mode);
        const char *base = base_name(*entries), *owner = is_folder ? NULL : owner_in_name(base);
        const char *name =
            owner ? format("%.*s%s", (int)(base - *entries), *entries, owner) : *entries;
        struct student **place = &first;
        while (*place && strcmp((*place)->name, name) != 0)
            place = &(*place)->next;
        if (!*place)
            *place = lasting(sizeof **place);
        (*place)->name = name;
        args_add(&(*place)->entries, *entries);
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
