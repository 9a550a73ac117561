/* Lets a check make your calls fail, and move the clock each time that you read it. Each macro
 * makes the real call, unless the check has asked for a failure. */
#ifndef EXERCISE_LOOP_STUBS_H
#define EXERCISE_LOOP_STUBS_H

#include "fault.h"
#include "ioloop.h"

#include <stdlib.h>

/* ---- For checks. Each call affects only the thread that makes it. ---- */

/* fault_inject knows the loop's calls as "add_callback", "add_timeout" and "add_handler". */
#define FAULT_ALLOCATIONS "malloc add_callback add_timeout"

/* From now on, the fake clock moves by `step` after each ioloop_time. */
void stub_set_clock_step(int64_t step);

/* Fails the check if a timeout that is still set has an `arg` that was freed. */
void stub_expect_no_stale_timeout(void);

/* ---- The stubs ---- */

void *stub_note_free(void *memory);
int64_t stub_time(struct ioloop *event_loop);
ioloop_timeout stub_add_timeout(struct ioloop *event_loop, int64_t deadline,
                                ioloop_callback *callback, void *arg, const char *name);
ioloop_timeout stub_call_later(struct ioloop *event_loop, int64_t delay, ioloop_callback *callback,
                               void *arg, const char *name);

#ifndef EXPLORED /* the explorer of thread orders has stubs of its own */
#define malloc(...) (fault_for("malloc") ? NULL : malloc(__VA_ARGS__))
#define calloc(...) (fault_for("malloc") ? NULL : calloc(__VA_ARGS__))
#define realloc(...) (fault_for("malloc") ? NULL : realloc(__VA_ARGS__))
#ifndef __clang_analyzer__ /* which could not tell what is freed */
#define free(...) free(stub_note_free(__VA_ARGS__))
#endif
#define ioloop_time(...) stub_time(__VA_ARGS__)
#define ioloop_add_timeout_named(...) stub_add_timeout(__VA_ARGS__)
#define ioloop_call_later_named(...) stub_call_later(__VA_ARGS__)
#define ioloop_add_callback_named(...)                                                             \
    (fault_for("add_callback") ? -1 : ioloop_add_callback_named(__VA_ARGS__))
#define ioloop_add_handler_named(...)                                                              \
    (fault_for("add_handler") ? -1 : ioloop_add_handler_named(__VA_ARGS__))
#endif

#endif
