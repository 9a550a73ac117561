/* The folder in which the program started. Relative paths on its command line refer to it. */
#ifndef IOLOOP_START_FOLDER_H
#define IOLOOP_START_FOLDER_H

#include <limits.h>

/* The environment variable in which a run leaves this folder's name for the next run. */
#define START_FOLDER_VARIABLE "IOLOOP_START_FOLDER"

/* Its absolute path, or "" if that could not be found. */
const char *ioloop_start_folder(void);

/* These copy `path` if it is absolute. Otherwise they put the start folder, or the current folder,
 * in front of it. If the current folder has been deleted, the start folder is used. Symbolic links
 * stay in the path. They return 0, or -1 with errno set. */
int ioloop_path_from_start(char absolute[PATH_MAX], const char *path);
int ioloop_path_from_here(char absolute[PATH_MAX], const char *path);

#endif
