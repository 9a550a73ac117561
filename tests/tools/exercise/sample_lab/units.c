/* The skeleton for step 1. */
#include "units.h"

#include "clock.h"

int64_t to_nanoseconds(int64_t seconds, long nanoseconds) {
    (void)seconds, (void)nanoseconds;
    return 0;
}
