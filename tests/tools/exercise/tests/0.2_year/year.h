/* The specification. */
#ifndef YEAR_H
#define YEAR_H

#include "image.h"

#include <sys/stat.h>

/* Returns 0 if `file` is NULL, and leaves errno alone. */
int year_of(const struct stat *file);

#endif
