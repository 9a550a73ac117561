/* Stands in for clock.c, and for the loop's sleep. */
#define SELECTOR_IMPLEMENTATION /* it is below the observer, and calls the real selector */
#undef selector_select
#include "fake_clock.h"

#include "clock.h"

#include <stdatomic.h>

static _Atomic int64_t now, tick;
static size_t waits;
static int64_t last_timeout;
static void (*wait_watcher)(int64_t timeout);
static fake_clock_wait *own_wait;

int64_t ioloop_clock(void) {
    return tick ? atomic_fetch_add(&now, tick) : now;
}

void fake_clock_set(int64_t time) {
    now = time;
}

void fake_clock_advance(int64_t duration) {
    now = clock_after(now, duration);
}

void fake_clock_set_tick(int64_t duration) {
    tick = duration;
}

size_t fake_clock_waits(void) {
    return waits;
}

int64_t fake_clock_last_timeout(void) {
    return last_timeout;
}

void fake_clock_watch_waits(void (*watcher)(int64_t timeout)) {
    wait_watcher = watcher;
}

void fake_clock_replace_wait(fake_clock_wait *wait) {
    own_wait = wait;
}

int fake_clock_real_wait(struct selector *selector, int64_t timeout) {
    return selector_select(selector, timeout);
}

int fake_clock_select(struct selector *selector, int64_t timeout) {
    if (wait_watcher)
        wait_watcher(timeout);
    waits++;
    last_timeout = timeout;
    if (own_wait)
        return own_wait(selector, timeout);
    int ready = selector_select(selector, timeout < 0 ? timeout : 0);
    if (ready == 0 && timeout > 0)
        fake_clock_advance(timeout);
    return ready;
}
