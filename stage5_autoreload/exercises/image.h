/* Lets an exercise write st_mtim and st_ctim on every system. */
#ifndef EXERCISE_IMAGE_H
#define EXERCISE_IMAGE_H

#include <limits.h>

#ifdef __APPLE__ /* its names for POSIX's fields of struct stat */
#define st_atim st_atimespec
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif

#endif
