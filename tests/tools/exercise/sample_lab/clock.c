/* The skeleton for step 2. */
#include "clock.h"

#include "units.h"

#include <stdlib.h>
#include <time.h>

int64_t ioloop_clock(void) {
    abort();
}
