/* The work that every loop is given. work.c has main, the inputs and the stopwatch, and each loop's
 * file has the functions below, written in that loop's own best way. Times are nanoseconds. */
#ifndef BENCH_WORK_H
#define BENCH_WORK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* ---- What each loop provides ---- */

void loop_open(bool precise); /* `precise` asks for fine timers, where those cost extra */
void loop_run(void);          /* until loop_stop */
void loop_stop(void);

/* Calls on_readable whenever `fd` is. */
void loop_watch(int fd);

/* Timeouts number 0 to count - 1 call count_down. Delays may be counted from the turn's start. */
void loop_make_timeouts(size_t count);
void loop_add_timeouts(const int64_t *delays, size_t count);
void loop_remove_timeouts(size_t count);
void loop_rearm_timeouts(const uint32_t *which, const int64_t *delays, size_t count);

/* Calls on_late once, `delay` from this very moment. */
void loop_call_later(int64_t delay);

/* Calls on_tick every `interval`. */
void loop_repeat(int64_t interval);

/* Each of these callbacks calls count_down. */
void loop_make_callbacks(size_t count);
void loop_add_callbacks(size_t count);
void loop_call_each_turn(void);

/* After loop_allow_wakes, another thread may call loop_wake to have on_wake called. */
void loop_allow_wakes(void);
void loop_wake(void);

/* ---- What they call ---- */

extern size_t calls_left;

static inline void count_down(void) {
    if (--calls_left == 0)
        loop_stop();
}

void on_readable(int fd), on_late(void), on_tick(void), on_wake(void);

void check(bool succeeded, const char *what); /* exits if not */
void *zeroed(size_t count, size_t size);

#endif
