/* A file has changed when its stamp is different, and not when it is newer. So a file dated in the
 * future causes no reload, and an old one that is put back does. */
#include "watch.h"

#include "grow.h"
#include "image.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Leaves *stamp alone if stat could not tell, so that a passing fault is not taken for a change. */
static int take_stamp(const char *path, struct stamp *stamp) {
    struct stat info;
    if (stat(path, &info) == 0)
        *stamp = (struct stamp){true,         (uint64_t)info.st_dev, info.st_ino,
                                info.st_size, info.st_mtim,          info.st_ctim};
    else if (errno == ENOENT || errno == ENOTDIR || errno == EACCES || errno == ELOOP)
        *stamp = (struct stamp){0};
    else
        return -1;
    return 0;
}

/* To the nanosecond: two saves can fall within one second. */
static bool same_time(struct timespec a, struct timespec b) {
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

static bool same_stamp(const struct stamp *a, const struct stamp *b) {
    return a->exists == b->exists && a->device == b->device && a->inode == b->inode &&
           a->size == b->size && same_time(a->modified, b->modified) &&
           same_time(a->touched, b->touched);
}

static int append(struct watch_list *list, const char *path, bool is_code) {
    struct watched *items = grow(list->items, &list->capacity, list->count + 1, sizeof *items);
    if (!items)
        return -1;
    list->items = items;
    struct watched file = {.is_code = is_code};
    if (take_stamp(path, &file.first) < 0 || !(file.path = strdup(path)))
        return -1;
    file.latest = file.first;
    items[list->count++] = file;
    return 0;
}

/* The path is made absolute, as the program may change directory. Symbolic links are left in it, so
 * that pointing one somewhere else counts as a change. */
int ioloop_watch_add(struct watch_list *list, const char *path, bool is_code) {
    if (!path || !*path) {
        errno = EINVAL;
        return -1;
    }
    char folder[PATH_MAX] = "", absolute[PATH_MAX];
    if ((path[0] != '/' && !getcwd(folder, sizeof folder)) ||
        ioloop_image_join(absolute, folder, path) < 0)
        return -1;
    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->items[i].path, absolute) == 0) {
            list->items[i].is_code |= is_code;
            return 0;
        }
    }
    return append(list, absolute, is_code);
}

bool ioloop_watch_refresh(struct watch_list *list) {
    bool moved = false;
    for (size_t i = 0; i < list->count; i++) {
        struct watched *file = &list->items[i];
        struct stamp before = file->latest;
        take_stamp(file->path, &file->latest);
        moved |= !same_stamp(&before, &file->latest);
    }
    return moved;
}

bool ioloop_watch_differs(const struct watched *file) {
    return !same_stamp(&file->first, &file->latest);
}

/* A file that has gone is probably about to come back, as when a linker replaces it. */
const struct watched *ioloop_watch_changed(const struct watch_list *list) {
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i].latest.exists && ioloop_watch_differs(&list->items[i]))
            return &list->items[i];
    }
    return NULL;
}

void ioloop_watch_free(struct watch_list *list) {
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i].path);
    free(list->items);
}
