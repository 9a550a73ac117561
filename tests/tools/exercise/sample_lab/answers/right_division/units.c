/* Another design. The files that this folder lacks come from the solution. */
#include "units.h"

#include "clock.h"

int64_t to_nanoseconds(int64_t seconds, long nanoseconds) {
    return (seconds + nanoseconds / SECOND) * SECOND + nanoseconds % SECOND;
}
