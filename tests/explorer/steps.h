/* What the explorer's own files share. search.c chooses an order, and threads.c follows it.
 * The hooks turn what the code under test does into steps, and print.c shows them. */
#ifndef EXPLORER_STEPS_H
#define EXPLORER_STEPS_H

#include "explorer.h"
#include "kit.h"

#include <pthread.h>
#include <stdint.h>

enum { THREADS_MAX = 20, SIGNAL = THREADS_MAX, SWITCHES_MAX = 4, STEPS_MAX = 100000 };

/* The code that called this function. */
#define CALLER __builtin_return_address(0)

/* Begins the definition of a function that only the compiler's options call. */
#define HOOK(declaration)                                                                          \
    declaration;                                                                                   \
    declaration

enum kind {
    READ, /* of plain memory. No other thread cuts in before these three */
    WRITE,
    NOTE,
    LOAD,    /* reads an atomic variable, or looks at descriptors */
    UPDATE,  /* changes one of those, or tries a lock */
    ACQUIRE, /* takes a lock, or lowers a semaphore */
    RELEASE, /* the opposite */
    FREE,
    RESUME, /* a thread begins, or goes on after a wait or a yield */
};

struct step {
    enum kind kind;
    const void *place; /* in the code, or NULL */
    const void *object;
    size_t size;
    const char *words; /* printed after the code */
    bool is_shown;     /* even if steps of its kind are not */

    /* take_step fills in the rest. */
    int thread, previous; /* `previous` is the same thread's last step, or 0 */
    bool is_in_handler;
    unsigned others;    /* a bit for each thread that could have moved instead, and for SIGNAL */
    bool is_after_wait; /* the thread before it had to wait, or yielded */
};

static inline bool overlap(const struct step *a, const struct step *b) {
    uintptr_t first = (uintptr_t)a->object, second = (uintptr_t)b->object;
    return first < second + b->size && second < first + a->size;
}

/* By default a thread moves until it has to wait, and then the next one does. A switch is a step at
 * which another thread moves instead. */
struct order {
    int count;
    struct {
        int step, thread;
    } switches[SWITCHES_MAX];
};

/* What a child did. The search shares this memory with the child. */
struct history {
    const char *names[THREADS_MAX];
    bool is_endless, has_signal;
    bool has_trylock; /* in any order so far */
    int thread_count, count;
    int setting_up; /* the steps before there was a second thread or a signal to wait for */
    struct step steps[STEPS_MAX]; /* from 1 */
};

enum { STACK_SIZE = 4 * 1024 * 1024 };

extern char *thread_stacks; /* room for THREADS_MAX */
extern bool has_explored_code;
extern struct scene this_scene;

void skip_unless_explored(void);
void follow_order(struct order order, struct history *shared); /* returns if it passes */
void print_order(const struct history *history);

/* Lets other threads move if the order says so, and until `is_ready` (which may be NULL) is true
 * of `arg`. Then records the step, which the caller carries out. */
typedef bool readiness(const void *arg);
void take_step(struct step step, readiness *is_ready, const void *arg);
readiness is_positive; /* of an int */

void yield_at(const void *place);
bool take_lock(const void *lock, const void *place, bool waits, bool may_recurse);
void release_lock(const void *lock, const void *place);
bool holds_lock(const void *lock);
pthread_t start_thread(const char *name, void *(*run)(void *), void *arg);
void join_thread(pthread_t id, const void *place);

_Noreturn void fail_for_freed(const char *expected, const char *seen);

/* Fails if a signal handler is running on this thread. */
void refuse_in_handler(const char *what, const void *place);

/* A step that concerns descriptors. They all count as one object. */
void use_descriptors(enum kind kind, const void *place, readiness *is_ready, const void *arg);

#endif
