/* The starter. */
#include "year.h"

#include <stdlib.h>

int year_of(const struct stat *file) {
    if (file && file->st_mtim.tv_sec >= 0)
        abort();
    return 0;
}
