/* Notices changes to files, by comparing what stat says of them from one look to the next. */
#ifndef IOLOOP_WATCH_H
#define IOLOOP_WATCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

/* What tells one version of a file from another. All zeros is a file that is not there. */
struct stamp {
    bool exists;
    uint64_t device, inode; /* an editor may save by renaming a new file over the old */
    int64_t size;
    struct timespec modified;
    struct timespec touched; /* the ctime, which moves even if a tool sets the mtime back */
};

struct watched {
    char *path; /* absolute */
    bool is_code;
    struct stamp first, latest;
};

/* All zeros is an empty list. */
struct watch_list {
    struct watched *items;
    size_t count, capacity;
};

/* Takes the file's first stamp, unless it is in the list already. Returns 0, or -1 with errno set.
 */
int ioloop_watch_add(struct watch_list *list, const char *path, bool is_code);

/* Takes new stamps, and returns whether any differs from the one before it. */
bool ioloop_watch_refresh(struct watch_list *list);

/* Whether its latest stamp differs from its first. */
bool ioloop_watch_differs(const struct watched *file);

/* The first file that exists and differs, or NULL. */
const struct watched *ioloop_watch_changed(const struct watch_list *list);

void ioloop_watch_free(struct watch_list *list);

#endif
