/* The solution to step 1. */
#include "units.h"

#include "clock.h"

int64_t to_nanoseconds(int64_t seconds, long nanoseconds) {
    return seconds * SECOND + nanoseconds;
}
