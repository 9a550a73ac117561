/* Reads the monotonic clock. It has a file to itself so that a test can link a fake one instead. */
#include "clock.h"

#include <time.h>

int64_t ioloop_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}
