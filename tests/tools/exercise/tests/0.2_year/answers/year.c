/* The solution. */
#include "year.h"

#include <time.h>

int year_of(const struct stat *file) {
    return file ? gmtime(&file->st_mtim.tv_sec)->tm_year + 1900 : 0;
}
