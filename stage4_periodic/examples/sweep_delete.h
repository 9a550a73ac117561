/* Deletes an old file, and never a fresh one that has just taken its name. Each `name` is one entry
 * of the open folder `folder`. No call follows a link. Failure is -1 with errno set. */
#ifndef SWEEP_DELETE_H
#define SWEEP_DELETE_H

#include <stdbool.h>
#include <sys/stat.h>
#include <time.h>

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
