/* The stubs of loop_stubs.h. A name in parentheses is the real function, and not the macro. */
#include "loop_stubs.h"

#include "clock.h"
#include "fake_clock.h"
#include "part.h"

/* ---- The clock ---- */

static _Thread_local int64_t clock_step;

void stub_set_clock_step(int64_t step) {
    clock_step = step;
}

int64_t stub_time(struct ioloop *event_loop) {
    int64_t now = (ioloop_time)(event_loop);
    if (clock_step > 0)
        fake_clock_advance(clock_step);
    return now;
}

/* ---- Timeouts, and the memory that they point at ---- */

static _Thread_local struct record {
    ioloop_timeout handle;
    uintptr_t arg; /* not a pointer, or a leak checker would think that the memory is in use */
    bool is_freed;
} latest[16];
static _Thread_local size_t timeouts_set;

ioloop_timeout stub_add_timeout(struct ioloop *event_loop, int64_t deadline,
                                ioloop_callback *callback, void *arg, const char *name) {
    if (fault_for("add_timeout"))
        return 0;
    ioloop_timeout handle = (ioloop_add_timeout_named)(event_loop, deadline, callback, arg, name);
    for (size_t i = 0; i < COUNT_OF(latest); i++) {
        if (latest[i].handle == handle) /* it was an earlier loop's */
            latest[i].handle = 0;
    }
    latest[timeouts_set++ % COUNT_OF(latest)] = (struct record){handle, ~(uintptr_t)arg, false};
    return handle;
}

ioloop_timeout stub_call_later(struct ioloop *event_loop, int64_t delay, ioloop_callback *callback,
                               void *arg, const char *name) {
    int64_t deadline = clock_after(stub_time(event_loop), delay);
    return stub_add_timeout(event_loop, deadline, callback, arg, name);
}

void *stub_note_free(void *memory) {
    for (size_t i = 0; memory && i < COUNT_OF(latest); i++)
        latest[i].is_freed |= latest[i].arg == ~(uintptr_t)memory;
    return memory;
}

/* Only a timeout that is still set can be moved. */
void stub_expect_no_stale_timeout(void) {
    for (size_t i = 0; i < COUNT_OF(latest); i++) {
        if (latest[i].is_freed && ioloop_move_timeout(ioloop_instance(), latest[i].handle, 0) == 0)
            expect_failed(
                "no timeout to point at freed memory", "one that does",
                "keep the handle of every timeout that is set, and remove it before the free");
        latest[i].is_freed = false;
    }
}
