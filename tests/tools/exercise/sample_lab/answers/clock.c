/* The solution to step 2. */
#include "clock.h"

#include "units.h"

#include <stdlib.h>
#include <time.h>

int64_t ioloop_clock(void) {
    // from step 2
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return to_nanoseconds(now.tv_sec, now.tv_nsec);
    // before that
    // return time(NULL) * SECOND;
    // end
}
