/* A stamp is what stat says about a file that can tell one version of it from another. */
#ifndef IOLOOP_STAMP_H
#define IOLOOP_STAMP_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/* All zeros is a file that is not there. */
struct stamp {
    bool exists;
    uint64_t device, inode; /* an editor may save by renaming a new file over the old */
    int64_t size;
    struct timespec modified;
    struct timespec changed; /* the ctime, which moves even if a tool sets the mtime back */
};

/* Returns 0, or -1 with errno set if stat could not tell whether the file is there. *stamp is then
 * left alone, so that a shortage of memory, say, is not mistaken for a change. */
int ioloop_stamp_take(const char *path, struct stamp *stamp);

bool ioloop_stamp_equal(const struct stamp *a, const struct stamp *b);

/* The nanoseconds from the file's last change until `date`. It is 0 if the file is not there, or if
 * the change is dated later. */
int64_t ioloop_stamp_age(const struct stamp *stamp, struct timespec date);

#endif
