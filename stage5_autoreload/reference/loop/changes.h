/* Keeps the list of watched files, and decides whether a change to them calls for a reload.
 * Failure is -1 with errno set. One thread at a time may make these calls.
 *
 * A changed file has "settled" once it has stayed the same for a short time. Until then, it is
 * probably still being written. A file that has not settled after several checks is "unstable". */
#ifndef IOLOOP_CHANGES_H
#define IOLOOP_CHANGES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Start with all zeros, and set `check_time` before the first check. */
struct changes {
    struct watched_file *files;
    size_t count, capacity;
    size_t *table; /* a hash table of paths: each slot is 0, or 1 + a position in `files` */
    size_t table_size;
    int64_t check_time;
    int64_t check_again_at;     /* when the files will have settled; 0 if none is waited for */
    bool announced, complained; /* these keep each message to once for each change */
};

/* Adds a file, unless it is in the list already. Changes count from now. */
int ioloop_changes_watch(struct changes *changes, const char *path);

/* Does the same for the executable, and for each library that is loaded now. */
int ioloop_changes_watch_code(struct changes *changes);

/* Checks every file. `now` is the loop's time. Returns the path of a file that should cause a
 * reload now, or NULL. The list owns the path. */
const char *ioloop_changes_check(struct changes *changes, int64_t now);

/* Whether the executable and the libraries are whole at this moment. If not, it prints why. */
bool ioloop_changes_code_is_whole(struct changes *changes);

/* These print "PATH changed; reloading" and "cannot reload: PATH: REASON" on standard error. */
void ioloop_changes_announce(struct changes *changes, const char *path);
void ioloop_changes_complain(struct changes *changes, const char *path, const char *reason);

void ioloop_changes_free(struct changes *changes);

#endif
