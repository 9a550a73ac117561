/* Lets a check give your code an unkind world: memory runs short, and the clock moves each time
 * that it is read. Each macro makes the real call, unless the check has asked for it to fail. */
#ifndef EXERCISE_UNKIND_H
#define EXERCISE_UNKIND_H

#include "ioloop.h"

#include <stdlib.h>

/* ---- For checks. Each call concerns only the thread that makes it. ---- */

/* The kinds of call that can be refused. A task is a callback or a timeout. */
enum {
    UNKIND_MEMORY = 1,
    UNKIND_TASK = 2,
    UNKIND_THREAD = 4,
    UNKIND_PIPE = 8,
    UNKIND_HANDLER = 16
};

/* Makes one call fail: the nth from now that is of any of these kinds, counting from 1. */
void unkind_refuse(unsigned kinds, int nth);

/* Ends that, and returns whether a call was refused. */
bool unkind_has_refused(void);

/* How many calls of those kinds there have been. */
long unkind_calls(void);

/* From now on, the fake clock moves by `step` after each reading. */
void unkind_move_clock(int64_t step);

/* Fails the check if a timeout that is still set has an `arg` that was freed. */
void unkind_expect_no_stale_timeout(void);

/* ---- The calls that are wrapped ---- */

bool unkind_refuses(unsigned kind);
void *unkind_note_free(void *memory);
int64_t unkind_time(struct ioloop *event_loop);
ioloop_timeout unkind_add_timeout(struct ioloop *event_loop, int64_t deadline,
                                  ioloop_callback *callback, void *arg, const char *name);
ioloop_timeout unkind_call_later(struct ioloop *event_loop, int64_t delay,
                                 ioloop_callback *callback, void *arg, const char *name);
int unkind_add_callback(struct ioloop *event_loop, ioloop_callback *callback, void *arg,
                        const char *name);

#define malloc(...) (unkind_refuses(UNKIND_MEMORY) ? NULL : malloc(__VA_ARGS__))
#define calloc(...) (unkind_refuses(UNKIND_MEMORY) ? NULL : calloc(__VA_ARGS__))
#define realloc(...) (unkind_refuses(UNKIND_MEMORY) ? NULL : realloc(__VA_ARGS__))
#define ioloop_time(...) unkind_time(__VA_ARGS__)
#define ioloop_add_timeout_named(...) unkind_add_timeout(__VA_ARGS__)
#define ioloop_call_later_named(...) unkind_call_later(__VA_ARGS__)
#define ioloop_add_callback_named(...) unkind_add_callback(__VA_ARGS__)
#define ioloop_add_handler_named(...)                                                              \
    (unkind_refuses(UNKIND_HANDLER) ? -1 : ioloop_add_handler_named(__VA_ARGS__))
#ifndef __clang_analyzer__ /* which could not tell what is freed */
#define free(...) free(unkind_note_free(__VA_ARGS__))
#endif

#endif
