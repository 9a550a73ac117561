/* Finds the files that hold this program's code: its executable and its shared libraries. */
#ifndef IOLOOP_EXECUTABLE_H
#define IOLOOP_EXECUTABLE_H

#include <stdbool.h>
#include <stddef.h>

/* The absolute path by which the program was started, or "" if it is not known. It leads to the
 * newest build, where /proc/self/exe would lead to the one that is running. Make the first call
 * before starting a thread that calls it too. */
const char *ioloop_executable_path(void);

struct loaded_file {
    const char *path;  /* absolute */
    const void *start; /* where the first part of the file is in memory */
    size_t size;       /* of that part */
};

/* Calls `visit` for the executable and for each library that is loaded now. `file` lasts only for
 * that call. Returns 0, or -1 with errno set as soon as a visit does or a path cannot be found. */
typedef int loaded_file_visitor(const struct loaded_file *file, void *arg);
int ioloop_each_loaded_file(loaded_file_visitor *visit, void *arg);

/* Whether the path now leads to another file than the one that was loaded. It is false where the
 * system cannot tell: on FreeBSD, and on Linux without /proc. */
bool ioloop_was_replaced(const struct loaded_file *file);

#endif
