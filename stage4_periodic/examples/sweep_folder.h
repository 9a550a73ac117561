/* The folder that sweep works in. It is opened again for each pass, since it may have been renamed
 * or made again. A link that has been put into its path since the start is never followed. */
#ifndef SWEEP_FOLDER_H
#define SWEEP_FOLDER_H

#include <dirent.h>
#include <stdbool.h>

/* Follows the links that `path` has now, which are the user's own. Returns a path to the same
 * folder that has no link in it, for the caller to free, or NULL with errno set. */
char *folder_resolve(const char *path);

/* Opens the folder, for the caller to close. Returns NULL with errno set if that fails, as it does
 * if any part of the path is a link. */
DIR *folder_open(const char *resolved);

/* Whether `path` leads to this open folder now. */
bool folder_is_at(DIR *folder, const char *path);

#endif
