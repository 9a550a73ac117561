/* No system call means "unlink this name if it is still the file that I checked". Between a check
 * and an unlink, another program can rename a fresh file to that name. So there are three steps:
 *
 *     1. Set the file aside: move NAME to .sweep-aside-ID/NAME, where no other program writes.
 *     2. Check that what moved is the old file.
 *     3. If it is, unlink it. If it is not, move it back.
 *
 * If the process is killed after step 1, the next pass finds that folder and puts the file back. */
#include "sweep_delete.h"

#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/syscall.h>
#endif

#ifndef O_PATH /* opens a file without reading it, so it needs no permission */
#define O_PATH (O_RDONLY | O_NONBLOCK)
#endif

/* Opens a folder only to pass through it, which needs no permission to list it. */
#ifdef O_SEARCH
#define PASS_THROUGH O_SEARCH
#else
#define PASS_THROUGH O_PATH
#endif

#define ASIDE_PREFIX ".sweep-aside-"
enum { ID_DIGITS = 24, ASIDE_LENGTH = sizeof ASIDE_PREFIX - 1 + ID_DIGITS, ASIDE_MAX = 2048 };

/* ---- The folder ---- */

/* Opens the folder `name` in `parent`, and closes `parent`. */
static int descend(int parent, const char *name, int mode) {
    int child = openat(parent, name, mode | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    int error = errno;
    close(parent);
    errno = error;
    return child;
}

/* O_NOFOLLOW refuses a link only as the last part of a path. So this opens one part at a time. */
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

/* ---- Age ---- */

static bool is_before(struct timespec a, struct timespec b) {
    return a.tv_sec != b.tv_sec ? a.tv_sec < b.tv_sec : a.tv_nsec < b.tv_nsec;
}

static bool is_same_time(struct timespec a, struct timespec b) {
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

/* A file with several names (hard links) has one change time, and deleting one name sets it. That
 * must not make the other names fresh. So this tree holds each such file as sweep left it. */
static void *linked_files;

static int compare_files(const void *first, const void *second) {
    const struct stat *a = first, *b = second;
    if (a->st_dev != b->st_dev)
        return a->st_dev < b->st_dev ? -1 : 1;
    return (a->st_ino > b->st_ino) - (a->st_ino < b->st_ino);
}

/* If there is no memory for this, the other names wait for a later pass. */
static void remember_links(int fd, nlink_t names_left) {
    struct stat *file = malloc(sizeof *file), **slot = NULL;
    if (file && fstat(fd, file) == 0 && file->st_nlink == names_left)
        slot = tsearch(file, &linked_files, compare_files);
    if (slot)
        **slot = *file;
    if (!slot || *slot != file)
        free(file);
}

void forget_links(void) {
    while (linked_files) {
        struct stat *file = *(struct stat **)linked_files;
        tdelete(file, &linked_files, compare_files);
        free(file);
    }
}

static bool was_changed_by_sweep(const struct stat *file) {
    struct stat **left = tfind(file, &linked_files, compare_files);
    return left && is_same_time((*left)->st_ctim, file->st_ctim) &&
           (*left)->st_nlink == file->st_nlink;
}

/* mv, cp -p and tar all keep a file's old modification time. But the kernel sets its change time,
 * st_ctim, when it is made, linked or renamed, and no program can set that back. */
bool file_is_old(const struct stat *file, struct timespec cutoff) {
    return S_ISREG(file->st_mode) && is_before(file->st_mtim, cutoff) &&
           (is_before(file->st_ctim, cutoff) || was_changed_by_sweep(file));
}

/* The change time is left out, because step 1 itself sets it. */
static bool is_unchanged(const struct stat *before, const struct stat *after) {
    return compare_files(before, after) == 0 && before->st_size == after->st_size &&
           is_same_time(before->st_mtim, after->st_mtim);
}

/* ---- Putting back ---- */

/* renameat, but it fails with EEXIST where that would replace a file. Where the system or the disk
 * has no such rename, a link and an unlink do the same. */
static int move_back(int aside, const char *aside_name, int folder, const char *name) {
#if defined __linux__
    enum { NO_REPLACE = 1 }; /* RENAME_NOREPLACE: not every libc has it, or renameat2 */
    if (syscall(SYS_renameat2, aside, aside_name, folder, name, NO_REPLACE) == 0)
        return 0;
#elif defined __APPLE__
    if (renameatx_np(aside, aside_name, folder, name, RENAME_EXCL) == 0)
        return 0;
#endif
    return linkat(aside, aside_name, folder, name, 0) < 0 ? -1 : unlinkat(aside, aside_name, 0);
}

static DIR *open_aside(int folder, const char *name) {
    int fd = openat(folder, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *aside = fd >= 0 ? fdopendir(fd) : NULL;
    if (fd >= 0 && !aside)
        close(fd);
    return aside;
}

/* The folder is removed only if it is empty. errno is left alone. */
static void close_aside(int folder, const char *name, DIR *aside) {
    int error = errno;
    if (aside)
        closedir(aside);
    unlinkat(folder, name, AT_REMOVEDIR);
    errno = error;
}

bool is_set_aside(const char *name) {
    return strncmp(name, ASIDE_PREFIX, strlen(ASIDE_PREFIX)) == 0 &&
           strspn(name + strlen(ASIDE_PREFIX), "0123456789abcdef") == ID_DIGITS &&
           (name[ASIDE_LENGTH] == '\0' || name[ASIDE_LENGTH] == '-');
}

int put_back(int folder, const char *name) {
    if (name[ASIDE_LENGTH] == '-') /* set aside on a full disk: see delete_checked */
        return move_back(folder, name, folder, name + ASIDE_LENGTH + 1);
    DIR *aside = open_aside(folder, name);
    int result = aside ? 0 : -1;
    for (const struct dirent *entry; result == 0 && (entry = readdir(aside));) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            result = move_back(dirfd(aside), entry->d_name, folder, entry->d_name);
    }
    close_aside(folder, name, aside);
    return result;
}

/* ---- Deleting ---- */

/* The three steps. `old` is what the check saw. Step 1 is also a test of the file system: on some,
 * such as FAT, a rename does not set the change time, and so a new arrival looks old. */
static int move_and_unlink(int folder, const char *name, int aside, const char *aside_name,
                           const struct stat *old) {
    struct stat moved;
    if (renameat(folder, name, aside, aside_name) < 0 ||
        fstatat(aside, aside_name, &moved, AT_SYMLINK_NOFOLLOW) < 0)
        return -1;
    bool shows_arrival = !is_same_time(old->st_ctim, moved.st_ctim) || was_changed_by_sweep(old);
    if (shows_arrival && is_unchanged(old, &moved))
        return unlinkat(aside, aside_name, 0) < 0 ? -1 : 1;
    if (move_back(aside, aside_name, folder, name) < 0)
        return -1;
    errno = ENOTSUP;
    return shows_arrival ? 0 : -1;
}

/* The ID is the process and the time, so no other sweep has used it. A full disk has no room for a
 * new folder, and that is when a sweep is needed most. Then NAME moves to .sweep-aside-ID-NAME. */
static int delete_checked(int folder, const char *name, const struct stat *old) {
    char aside_name[ASIDE_MAX];
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    snprintf(aside_name, sizeof aside_name, ASIDE_PREFIX "%08x%08x%08x", (unsigned)getpid(),
             (unsigned)now.tv_sec, (unsigned)now.tv_nsec);
    if (mkdirat(folder, aside_name, S_IRWXU) < 0) {
        snprintf(aside_name + ASIDE_LENGTH, sizeof aside_name - ASIDE_LENGTH, "-%s", name);
        return move_and_unlink(folder, name, folder, aside_name, old);
    }
    DIR *aside = open_aside(folder, aside_name);
    int result = aside ? move_and_unlink(folder, name, dirfd(aside), name, old) : -1;
    close_aside(folder, aside_name, aside);
    return result;
}

/* A fresh file may be given the inode number of one that has just gone, and could then pass for
 * it. The number of an open file is not given out, so keep the file open from before the check. */
int delete_if_old(int folder, const char *name, struct timespec cutoff) {
    int held = openat(folder, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct stat file;
    int result = fstatat(folder, name, &file, AT_SYMLINK_NOFOLLOW);
    if (result == 0 && file_is_old(&file, cutoff))
        result = delete_checked(folder, name, &file);
    int error = errno;
    if (result == 1 && file.st_nlink > 1)
        remember_links(held, file.st_nlink - 1);
    if (held >= 0)
        close(held);
    errno = error;
    return result;
}
