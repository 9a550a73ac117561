/* A pseudo-terminal. Define _GNU_SOURCE before any #include, for glibc to declare these calls. */
#ifndef TERMINAL_H
#define TERMINAL_H

#include "unit.h"

#include <fcntl.h>
#include <stdlib.h>

/* ends[0] is the terminal that a program reads. What is written to ends[1] is typed on it. */
static inline void open_terminal(int ends[2]) {
    ends[1] = posix_openpt(O_RDWR | O_NOCTTY);
    CHECK(ends[1] >= 0 && grantpt(ends[1]) == 0 && unlockpt(ends[1]) == 0);
    const char *name = ptsname(ends[1]);
    CHECK(name && (ends[0] = open(name, O_RDWR | O_NOCTTY)) >= 0);
}

#endif
