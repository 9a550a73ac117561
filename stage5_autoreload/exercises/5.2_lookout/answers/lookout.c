/* A date is a label that any program may set, and not a count of versions. It can repeat, go
 * back or lie in the future. So treat what `stat` says as a fingerprint, and ask only whether it
 * is the same.
 *
 * You may compare the ctime too, which the kernel sets at every change and no program can set
 * back. Even so, two saves of the same length within one tick look the same. To be certain, you
 * would have to read the file. */
#include "lookout.h"

#include <stdlib.h>
#include <sys/stat.h>

struct lookout {
    const char *path;
    struct stat seen;
};

struct lookout *lookout_new(const char *path) {
    struct lookout *lookout = malloc(sizeof *lookout);
    if (!lookout || stat(path, &lookout->seen) < 0) {
        free(lookout);
        return NULL;
    }
    lookout->path = path;
    return lookout;
}

bool lookout_changed(struct lookout *lookout) {
    struct stat now;
    if (stat(lookout->path, &now) < 0)
        return false;
    const struct stat *seen = &lookout->seen;
    bool changed = now.st_mtim.tv_sec != seen->st_mtim.tv_sec ||
                   now.st_mtim.tv_nsec != seen->st_mtim.tv_nsec || now.st_size != seen->st_size ||
                   now.st_ino != seen->st_ino || now.st_dev != seen->st_dev;
    lookout->seen = now;
    return changed;
}

void lookout_free(struct lookout *lookout) {
    free(lookout);
}
