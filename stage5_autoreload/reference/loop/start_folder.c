/* Remembers the start folder by its name, so that a folder which is deleted and made again is still
 * the start folder. */
#include "start_folder.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char start_folder[PATH_MAX];

/* A constructor runs before main, and so before main can change folder. A deleted folder has no
 * name for getcwd to find, but the run before this one may have left the name. */
__attribute__((constructor)) static void remember_start_folder(void) {
    if (getcwd(start_folder, sizeof start_folder))
        return;
    const char *name = getenv(START_FOLDER_VARIABLE);
    snprintf(start_folder, sizeof start_folder, "%s", name ? name : "");
}

const char *ioloop_start_folder(void) {
    return start_folder;
}

static int join(char absolute[PATH_MAX], const char *folder, const char *path) {
    if (path[0] != '/' && !*folder) {
        errno = ENOENT;
        return -1;
    }
    while (strncmp(path, "./", 2) == 0 && path[2] != '/')
        path += 2;
    int size = path[0] == '/' ? snprintf(absolute, PATH_MAX, "%s", path)
                              : snprintf(absolute, PATH_MAX, "%s/%s", folder, path);
    if (size < PATH_MAX)
        return 0;
    errno = ENAMETOOLONG;
    return -1;
}

int ioloop_path_from_start(char absolute[PATH_MAX], const char *path) {
    return join(absolute, start_folder, path);
}

int ioloop_path_from_here(char absolute[PATH_MAX], const char *path) {
    char folder[PATH_MAX] = "";
    if (path[0] == '/' || getcwd(folder, sizeof folder))
        return join(absolute, folder, path);
    return errno == ENOENT ? join(absolute, start_folder, path) : -1;
}
