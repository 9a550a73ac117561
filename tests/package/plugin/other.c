/* A library that knows nothing of ours, and happens to use one of the same names. */
#include "parts.h"

#include <stdio.h>

void periodic_start(const char *text);

void periodic_start(const char *text) {
    puts(text);
}

void other_library_run(void) {
    periodic_start("the other library's periodic_start");
}
