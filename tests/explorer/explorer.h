/* The explorer of thread orders. It runs a small scene again and again, with one thread moving at a
 * time, and prints the shortest order that fails. docs/explorer.md says how, and what it misses. */
#ifndef EXPLORER_H
#define EXPLORER_H

#include <stdbool.h>
#include <stddef.h>

struct scene {
    const char *about;
    void (*run)(void); /* on the loop's thread, in a new process. It may fail through expect.h */
    int switches;      /* the most that one order has: up to 4 */

    const char *owed;           /* what has not happened, if every thread goes to sleep */
    const char *cause_if_owed;  /* the likely cause of that */
    const char *cause_if_freed; /* and of a use of freed memory or a closed descriptor */
    bool wakes_spuriously;      /* every other wait on a condition variable ends with no signal */

    /* If it is given, it reports such a use, in place of expect_failed. It must not return. */
    void (*fail_if_freed)(const char *expected, const char *seen, const char *cause);
};

/* For the end of a row in an exercise's list of parts. The time allows for a very busy machine. */
#define EXPLORED_PART .explored = true, .seconds = 60

/* Returns if every order passes. Skips the test if no code was compiled for the explorer. */
void explore(struct scene scene);

/* Outside a scene: has `watcher`, which may be NULL, see each write of code that was compiled for
 * the explorer. Skips the test if there is none. */
void explore_watch_writes(void (*watcher)(const void *address, size_t size));

/* ---- For a scene's own code ---- */

/* Starts a thread. `name` is the heading of its column. */
void explore_thread(const char *name, void *(*run)(void *), void *arg);

/* Waits until every other thread has ended. The end of a scene does this too. */
void explore_join(void);

/* A semaphore, which is an int that starts at 0. A wait takes away what one post has added. */
void explore_post(int *semaphore);
void explore_wait(int *semaphore);

/* Lets the other threads move first, at no cost in switches. */
void explore_yield(void);

/* Whether every other thread has ended, or is waiting for something that has not happened. */
bool explore_others_sleep(void);

/* Has `handler` interrupt the loop's thread once: before any one use of memory or call, or else
 * when every thread sleeps. NULL calls it off. */
void explore_signal(void (*handler)(void));

/* Adds a row to the printed order. `text` must be a string literal. */
void explore_say(const char *text);

/* Shows the explorer the waits of a loop that was not compiled for it. */
void explore_library_waits(void);

#endif
