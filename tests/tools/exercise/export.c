/* Writes the student edition. Only the project's own entries are copied, so the git history, work/
 * and anything else that an instructor keeps at the top stay behind. */
#include "commands.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const entries[] = {
    "CMakeLists.txt", "README.md",       "LICENSE",           "stage1_blocking", "stage2_selector",
    "stage3_ioloop",  "stage4_periodic", "stage5_autoreload", "tests",           "docs",
    ".cmake",         ".clang-format",   ".clang-tidy",       ".gitignore"};

/* Solutions, editors' backups of anything, and build folders, which hold compiled solutions. */
static bool stays_behind(const char *folder, const char *name) {
    return strcmp(name, "answers") == 0 || *name == '.' || ends_with(name, "~") ||
           file_exists(format("%s/%s/CMakeCache.txt", folder, name));
}

/* Links are not copied, since one could lead to a solution. */
static void copy(const char *from, const char *to) {
    struct stat info;
    must(lstat(from, &info) == 0, from);
    if (S_ISREG(info.st_mode))
        file_copy(from, to);
    if (!S_ISDIR(info.st_mode))
        return;
    DIR *folder = opendir(from);
    if (!folder)
        call_failed(from);
    must(mkdir(to, 0777) == 0, to);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (!stays_behind(from, entry->d_name))
            copy(format("%s/%s", from, entry->d_name), format("%s/%s", to, entry->d_name));
    }
    closedir(folder);
}

static bool is_inside(const char *path, const char *folder) {
    char inner[PATH_MAX], outer[PATH_MAX];
    return realpath(path, inner) && realpath(folder, outer) &&
           starts_with(inner, format("%s/", outer));
}

static bool is_empty(const char *path) {
    DIR *folder = opendir(path);
    int count = 0;
    while (folder && readdir(folder))
        count++;
    return folder && closedir(folder) == 0 && count == 2; /* . and .. */
}

int export_edition(const char *folder) {
    bool is_new = mkdir(folder, 0777) == 0;
    if (!is_new && errno != EEXIST)
        refuse("cannot make %s: %s", folder, strerror(errno));
    if (!is_empty(folder))
        refuse("%s is in the way; name a new or empty folder", folder);
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        if (!is_inside(folder, format(CHECKOUT "/%s", entries[i])))
            continue;
        if (is_new)
            rmdir(folder);
        refuse("%s is inside %s, which is to be copied", folder, entries[i]);
    }
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        copy(format(CHECKOUT "/%s", entries[i]), format("%s/%s", folder, entries[i]));
    printf("Wrote a student edition to %s\n", folder);
    return EXIT_SUCCESS;
}
