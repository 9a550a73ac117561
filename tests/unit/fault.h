/* Fault injection: makes a call fail when a test asks for it.
 *
 * The code under test is built so that its calls go to stubs: malloc to stub_malloc, and so on.
 * intercept() in CMakeLists.txt gives the compiler options for the stubs in fault.c. A stub asks
 * `fault_for` what to do, and makes the real call unless it is to fail.
 *
 * Exercises' headers include this one, so each name has a prefix that a learner will not use. */
#ifndef UNIT_FAULT_H
#define UNIT_FAULT_H

#include <stdbool.h>
#include <stddef.h>

/* ---- Making calls fail. These affect only the thread that calls them. ---- */

enum { FAULT_EVERY_CALL = 0 };

/* Fails one call with errno `error`: the nth from now, counting from 1, of those that `calls` names
 * with spaces between them. malloc, calloc, realloc, strdup and strndup are all named "malloc". */
void fault_inject(const char *calls, long nth, int error);

/* Ends the injection, and returns whether it made a call fail. It leaves errno alone. */
bool fault_clear(void);

/* ---- Watching calls, and deciding one by one ---- */

struct fault_call {
    const char *name;
    int fd;            /* or -1 */
    const void *bytes; /* the caller's buffer, or the block for realloc and free, or NULL */
    size_t size;
};

/* A call's fate is 0 to go through, an errno value to fail with, or one of these. */
enum {
    FAULT_SHORT = -1, /* a read or a write moves only one byte */
    FAULT_SKIP = -2,  /* write, close or free does nothing, and reports success */
};

/* Has `hook` choose the fate of each call, on the calling thread, unless fault_inject has failed
 * it. The hook may also lower call->size for a read or a write. Set it before threads start. */
typedef int fault_hook(struct fault_call *call);
void fault_set_hook(fault_hook *hook);

/* How many blocks the stubs have allocated and not freed. */
long fault_blocks_in_use(void);

/* ---- Stubs ---- */

/* Returns the fate of a call, and sets errno if that is an error. With these a test can write a
 * stub of its own:  #define bind(...) (fault_for("bind") ? -1 : bind(__VA_ARGS__))  */
int fault_for(const char *name);
int fault_for_call(struct fault_call *call);

/* FAULT_STUB begins the definition of a stub, and FAULT_REAL is the real call. tests/faults has
 * the linker redirect the calls, so that nothing is compiled twice: --wrap=recv sends each call of
 * recv to __wrap_recv, and __real_recv to libc. */
#ifdef FAULT_WRAP
#define FAULT_STUB(type, name, ...)                                                                \
    type __real_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__)
#define FAULT_REAL(name) __real_##name
#else
#define FAULT_STUB(type, name, ...)                                                                \
    type stub_##name(__VA_ARGS__);                                                                 \
    type stub_##name(__VA_ARGS__)
#define FAULT_REAL(name) name
#endif

#endif
