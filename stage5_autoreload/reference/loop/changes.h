/* Looks at the watched files, and decides whether it is time to reload.
 *
 * A changed file has "settled" once it has stayed the same for a short time. Until then, it is
 * probably still being written. A file that has still not settled after several checks is
 * "restless". */
#ifndef IOLOOP_CHANGES_H
#define IOLOOP_CHANGES_H

#include "watch.h"

/* Start with all zeros, and set `check_time` before the first look. */
struct changes {
    struct watch_list files;
    int64_t check_time;
    int64_t look_again_at;      /* when the files will have settled; 0 if none is waited for */
    bool announced, complained; /* these keep each message to once for each change */
};

/* Takes new stamps. `now` is the loop's time. Returns the path of a file that should cause a reload
 * now, or NULL. The path lasts as long as the list. */
const char *ioloop_changes_look(struct changes *changes, int64_t now);

/* Whether the executable and the libraries are whole at this moment. If not, it prints why. */
bool ioloop_changes_code_is_whole(struct changes *changes);

/* These print "PATH changed; reloading" and "cannot reload: PATH: REASON" on standard error. */
void ioloop_changes_announce(struct changes *changes, const char *path);
void ioloop_changes_complain(struct changes *changes, const char *path, const char *reason);

#endif
