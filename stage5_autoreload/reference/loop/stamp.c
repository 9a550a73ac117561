/* A file has changed when its stamp is different, and not when it is newer. So a file dated in the
 * future causes no reload, and an old one that is put back does. */
#include "stamp.h"

#include "ioloop.h"

#include <errno.h>
#include <sys/stat.h>

#ifdef __APPLE__ /* its names for POSIX's fields of struct stat */
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif

int ioloop_stamp_take(const char *path, struct stamp *stamp) {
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

bool ioloop_stamp_equal(const struct stamp *a, const struct stamp *b) {
    return a->exists == b->exists && a->device == b->device && a->inode == b->inode &&
           a->size == b->size && same_time(a->modified, b->modified) &&
           same_time(a->changed, b->changed);
}

int64_t ioloop_stamp_age(const struct stamp *stamp, struct timespec date) {
    if (!stamp->exists || stamp->changed.tv_sec < 0 || stamp->changed.tv_sec > date.tv_sec)
        return 0;
    int64_t age = (date.tv_sec - stamp->changed.tv_sec) * IOLOOP_SECOND +
                  (date.tv_nsec - stamp->changed.tv_nsec);
    return age > 0 ? age : 0;
}
