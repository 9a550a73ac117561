/* The check. */
#include "clock.h"
#include "part.h"
#include "units.h"

#include <time.h>

static void adds(void) {
    expect_number("to_nanoseconds(2, 5)", to_nanoseconds(2, 5), 2000000005, "a second has 10^9");
}

static int64_t monotonic_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

static void monotonic(void) {
    int64_t before = monotonic_now(), seen = ioloop_clock();
    expect_between("the time", seen, before, monotonic_now(), "it reads another clock");
}

const struct part parts[] = {
    {"adds", adds, 2, "seconds and nanoseconds are added", .step = 1},
    {"monotonic", monotonic, 3, "the clock is the monotonic one", .step = 2},
    {"fetches", NULL, 5, "the program fetches", .step = 3, .scenarios = "one-url sockets"},
    {0},
};
