/* What the system knows about the files that this program was loaded from. Every difference between
 * systems that the reloader meets is here. Failure is -1 with errno set. */
#ifndef IOLOOP_IMAGE_H
#define IOLOOP_IMAGE_H

#include <limits.h>

#ifdef __APPLE__ /* its names for POSIX's fields of struct stat */
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif

/* Writes `path` if it is absolute, or else folder/path. ENOENT: `folder` is needed and empty. */
int ioloop_image_join(char joined[PATH_MAX], const char *folder, const char *path);

/* Works out the program's path. `start_folder` is where the process began, and is kept. */
void ioloop_image_locate(const char *start_folder);

/* The absolute path that the program was started by, with any symbolic links still in it. It leads
 * to the newest build, where /proc/self/exe would lead to the one that is running. */
const char *ioloop_image_path(void);

/* Calls `visit` with the absolute path of the program and of each shared library that it has
 * loaded, until one returns -1. */
int ioloop_image_each_file(int (*visit)(const char *path));

/* Why this program or library could not be loaded as it is now, or NULL if nothing is seen wrong.
 */
const char *ioloop_image_fault(const char *path);

#endif
