/* The observer stands between a program and the public calls, and writes the trace and the
 * recording. It knows nothing of how the calls are implemented.
 *
 * When a program schedules a function, the observer makes a `struct work` for it, and schedules a
 * stand-in in its place. The stand-in reports the run and calls the real function. If memory is
 * short, the function simply runs unobserved. No call here changes errno.
 *
 * Each file calls only those to its right:
 *
 *     periodic_observed.c, ioloop_observed.c -> selector_observed.c -> observer.c -> recording.c */
#ifndef IOLOOP_OBSERVER_H
#define IOLOOP_OBSERVER_H

#include "selector.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* Marks the half of a public call that is used only while observing. Kept apart from the other
 * half, it leaves that with nothing to do but test one flag and jump. */
#define WHEN_OBSERVING __attribute__((cold, noinline)) static

enum { WORK_NAME_SIZE = 80, WORK_LABEL_SIZE = 256, TRACE_LINE_SIZE = 2048 };

/* One call of a scheduled function. All zeros stands for code outside any. */
struct run {
    int64_t id;     /* in the recording */
    int64_t number; /* in the trace */
    char name[WORK_NAME_SIZE];
};

/* The live work of one kind, oldest first. */
struct work_list {
    const char *kind;  /* such as "handler" */
    const char *phase; /* the part of a turn in which it runs */
    struct work *first, *last;
};

/* A callback, timeout, handler or periodic. */
struct work {
    int64_t id;
    struct work_list *list;
    void (*function)(void); /* to be cast back to its real type */
    void *arg;
    char name[WORK_NAME_SIZE], label[WORK_LABEL_SIZE];
    const char *site;  /* "LINE:FILE\001...", or NULL */
    struct run origin; /* the run that scheduled it */
    int64_t part_of;   /* the id of the work that this one is a part of, or 0 */

    const void *owner; /* its selector or loop */
    uint64_t key;      /* what the owner knows it by: a descriptor or a handle */
    unsigned events;   /* those that a handler waits for */
    int64_t deadline;
    const char *role; /* what to call a descriptor that is not the program's, or NULL */

    bool is_live;
    struct work *previous, *next, *next_in_bucket;
};

/* What the observer knows of one thread. */
struct observed_thread {
    int number; /* 0 until it is first needed */
    bool has_selector;
    int64_t turns_ended, runs;
    bool has_waited; /* in this turn */
    const char *phase;
    int64_t since; /* when the current wait, run or stretch between them began */
    struct run current;
    const struct work *whole; /* while it is set, a new timeout is a part of this work */
    char next_label[WORK_LABEL_SIZE], fd_label[WORK_LABEL_SIZE];
    int labelled_fd;
};

/* Why a wait is as long as it is. */
struct wait_reason {
    const char *code, *text;
    struct work work; /* what the wait is for; its id is 0 if there is no such thing */
};

/* Code that is built on the selector can tell the observer more. Each is called under the lock. */
struct observer_hooks {
    void (*opened)(struct selector *selector);
    bool (*observes_fd)(struct selector *selector, int fd); /* true if that code reports this fd */
    void (*registered)(struct work *handler);
    void (*explain_wait)(struct selector *selector, int64_t timeout, struct wait_reason *reason);
    void (*record_unseen)(void); /* records what has changed without a call that we could see */
};

extern atomic_bool ioloop_observing;
extern const struct observer_hooks *ioloop_hooks;
extern _Thread_local struct observed_thread ioloop_this_thread;

/* ---- observer.c: threads, turns and runs ---- */

/* Reads the environment, and sets ioloop_observing. */
void ioloop_observer_configure(void);

/* One lock guards all work, and the recording. It is never held during a call that is observed.
 * Unlocking puts errno back as it was. */
void ioloop_observer_lock(void);
void ioloop_observer_unlock(void);

/* Counts from 1. A signal handler may call it. */
int ioloop_thread_number(void);

/* Begins a recorded event that happens now, on this thread. Call it under the lock. */
void ioloop_record_begin(char type, const char *title, const char *event);

/* Prints a line of the trace, if that is on. Call it, and the rest of this group, without the lock.
 */
__attribute__((format(printf, 2, 3))) void ioloop_trace(const char *verb, const char *format, ...);

/* Arguments for ioloop_trace: a time for "%f", and for "%s%s%s" either " [label]" or nothing. */
#define TRACE_MS(time) ((double)(time) / 1e6)
#define TRACE_LABEL(work) *(work)->label ? " [" : "", (work)->label, *(work)->label ? "]" : ""

/* Call it before each wait and run. It reports a long time spent since the last one. */
void ioloop_trace_check_stall(void);

/* Starts this thread's count of turns and runs again. */
void ioloop_observer_restart(void);

/* A turn ends only if it has waited. */
void ioloop_observer_end_turn(void);

/* Reports one run of `work`, and has `call` make it. `call` is given a copy, since the function may
 * remove its own work. `events` is 0 for anything but a handler, which alone runs more than once.
 */
void ioloop_observer_run(struct work *work, unsigned events,
                         void (*call)(const struct work *work, unsigned events));

/* ---- observer.c: the table of work. Only ioloop_work_new may be called without the lock. ---- */

/* `name` is as given to a *_named call. Returns NULL if `function` is NULL or memory is short. The
 * result must be either added or passed to free. */
struct work *ioloop_work_new(struct work_list *list, void (*function)(void), void *arg,
                             const char *name);
void ioloop_work_add(struct work *work, const void *owner, uint64_t key);

/* With a NULL `owner`, any will do. */
struct work *ioloop_work_find(const struct work_list *list, const void *owner, uint64_t key);

void ioloop_work_move_to_end(struct work *work);

/* Removing the same work twice is harmless. */
void ioloop_work_remove(struct work *work);
void ioloop_work_remove_all(struct work_list *list, const void *owner);

/* Begins a recorded event about `work`. An "add" says all that is known of it. */
void ioloop_work_record(const char *event, const struct work *work);

/* Copies as much of `length` bytes as fits, and ends with "..." if that is not all. */
void ioloop_copy_text(char *to, size_t size, const char *from, size_t length);

/* ---- selector_observed.c: handlers. Call these without the lock. ---- */

extern struct work_list ioloop_observed_handlers;

/* Puts the stand-in and its work in place of *handler and *arg. Returns the work, or NULL. */
struct work *ioloop_handler_wrap(selector_handler **handler, void **arg, const char *name);

/* Each reports a call that has returned `result`, and returns that. */
int ioloop_handler_added(int result, const void *owner, int fd, unsigned events, struct work *work);
int ioloop_handler_replaced(int result, const void *owner, int fd, struct work *work);
int ioloop_handler_modified(int result, const void *owner, int fd, unsigned events);
int ioloop_handler_removed(int result, const void *owner, int fd);

#endif
