/* What several checks do with descriptors, limits and files. */
#ifndef CHECK_SYSTEM_H
#define CHECK_SYSTEM_H

#include "part.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum { FILE_EPOCH = 1700000000 }; /* the second from which a check dates its files */

/* More open descriptors than `count` are a slip, with this likely cause. Fewer fail the part. */
static inline void expect_open_descriptors(int count, const char *cause) {
    int extra = count_open_descriptors() - count;
    expect_that(extra >= 0, "other descriptors to stay open", "one that was closed",
                "close was given a wrong number, or the same number twice");
    if (extra > 0)
        note_slip(SLIP_LEAK, "no descriptor to leak", format("%d left open", extra), cause);
}

/* Returns the old limit. It leaves errno alone. */
static inline rlim_t set_soft_limit(int resource, rlim_t value) {
    int error = errno;
    struct rlimit old;
    must(getrlimit(resource, &old) == 0 &&
             setrlimit(resource, &(struct rlimit){value, old.rlim_max}) == 0,
         "setrlimit");
    errno = error;
    return old.rlim_cur;
}

/* Sets the file's mtime to that long after FILE_EPOCH, and its atime to FILE_EPOCH. */
static inline void set_date(const char *path, time_t second, long nanosecond) {
    const struct timespec times[] = {{FILE_EPOCH, 0}, {FILE_EPOCH + second, nanosecond}};
    must(utimensat(AT_FDCWD, path, times, 0) == 0, "utimensat");
}

static inline void save_dated(const char *path, const char *text, time_t second, long nanosecond) {
    file_write(path, text, strlen(text));
    set_date(path, second, nanosecond);
}

static inline void move(const char *from, const char *to) {
    must(rename(from, to) == 0, "rename");
}

#endif
