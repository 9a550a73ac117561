/* O_NOFOLLOW refuses a link only as the last part of a path. So this opens one part at a time. */
#include "sweep_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Opens a folder only to pass through it, which needs no permission to list it. */
#if defined O_SEARCH
#define PASS_THROUGH O_SEARCH
#elif defined O_PATH
#define PASS_THROUGH O_PATH
#else
#define PASS_THROUGH O_RDONLY
#endif

/* Opens the folder `name` in `parent`, and closes `parent`. */
static int descend(int parent, const char *name, int mode) {
    int child = openat(parent, name, mode | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    int error = errno;
    close(parent);
    errno = error;
    return child;
}

DIR *folder_open(const char *resolved) {
    char *parts = strdup(resolved), *rest;
    if (!parts)
        return NULL;
    int fd = open(resolved[0] == '/' ? "/" : ".", PASS_THROUGH | O_DIRECTORY | O_CLOEXEC);
    for (char *part = strtok_r(parts, "/", &rest); part && fd >= 0;
         part = strtok_r(NULL, "/", &rest))
        fd = descend(fd, part, PASS_THROUGH);
    if (fd >= 0)
        fd = descend(fd, ".", O_RDONLY);
    DIR *folder = fd >= 0 ? fdopendir(fd) : NULL;
    int error = errno;
    if (fd >= 0 && !folder)
        close(fd);
    free(parts);
    errno = error;
    return folder;
}

bool folder_is_at(DIR *folder, const char *path) {
    struct stat opened, named;
    return fstat(dirfd(folder), &opened) == 0 && stat(path, &named) == 0 &&
           opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

char *folder_resolve(const char *path) {
    DIR *folder = opendir(path);
    if (!folder)
        return NULL;
    closedir(folder);
    folder = folder_open(path);
    if (!folder)
        return realpath(path, NULL);
    closedir(folder);
    return strdup(path); /* it has no link, and a relative path stays relative */
}
