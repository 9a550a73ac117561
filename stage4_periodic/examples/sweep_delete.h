/* Deletes an old file, and never the wrong one, although other programs change its folder. Each
 * `name` is one entry of the open folder `folder`. Failure is -1 or NULL with errno set. */
#ifndef SWEEP_DELETE_H
#define SWEEP_DELETE_H

#include <dirent.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <time.h>

/* Follows the links that `path` has now, which are the user's own. No other call follows a link.
 * Returns a path to the same folder that has no link in it, for the caller to free. */
char *folder_resolve(const char *path);

/* Opens the folder, for the caller to close. It fails if any part of the path is a link. */
DIR *folder_open(const char *resolved);

/* Whether `path` leads to this open folder now. */
bool folder_is_at(DIR *folder, const char *path);

/* Whether this is a regular file that both arrived and was last modified before `cutoff`. */
bool file_is_old(const struct stat *file, struct timespec cutoff);

/* Returns 1 if the file was old and has been deleted, or 0 if it is not old after all.
 * EEXIST: a fresh file had to stay set aside, because another has taken its name.
 * ENOTSUP: this file system does not record when a file arrives, so nothing can safely be deleted.
 */
int delete_if_old(int folder, const char *name, struct timespec cutoff);

/* Frees what delete_if_old has noted about hard links. Call it at the end of each pass. */
void forget_links(void);

/* Whether this entry holds a file that delete_if_old set aside, and did not delete or put back. */
bool is_set_aside(const char *name);

/* Gives that file its own name again. EEXIST: another file has the name, so both are kept. */
int put_back(int folder, const char *name);

#endif
