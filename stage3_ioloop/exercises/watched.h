/* Lets a check pause your code where another thread or a signal could cut in. Each macro tells the
 * check where your code is, and makes the real call. */
#ifndef EXERCISE_WATCHED_H
#define EXERCISE_WATCHED_H

#include "unkind.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

/* ---- For checks ---- */

enum watched_place {
    WATCHED_BEFORE_READ,
    WATCHED_AFTER_READ,
    WATCHED_BEFORE_WRITE,
    WATCHED_AFTER_WRITE,
    WATCHED_BAD_WRITE, /* the descriptor was closed, or the pipe's other end was */
    WATCHED_BEFORE_PIPE,
    WATCHED_AFTER_CLOSE,
    WATCHED_AFTER_COPY,
    WATCHED_AFTER_SIGACTION,
    WATCHED_BEFORE_LOCK,
    WATCHED_BLOCKED, /* another thread holds the lock, so this one is about to wait for it */
    WATCHED_AFTER_UNLOCK,
    WATCHED_BEFORE_WAIT, /* on a condition variable, with the lock still held */
};

/* Has `watcher` called at each place, by the thread that is there. Set it before threads start. */
void watched_set_watcher(void (*watcher)(enum watched_place place));

/* The place in words, such as "just before a read". */
const char *watched_place_name(enum watched_place place);

/* Has every other wait on a condition variable end with no signal, as POSIX allows. */
void watched_wake_spuriously(void);

/* How many threads have been made and have not ended. */
int watched_threads(void);

/* ---- The calls that are wrapped ---- */

ssize_t watched_read(int fd, void *bytes, size_t size);
ssize_t watched_write(int fd, const void *bytes, size_t size);
int watched_close(int fd);
int watched_pipe(int ends[2]);
void *watched_copy(void *to, const void *from, size_t size);
int watched_sigaction(int number, const struct sigaction *action, struct sigaction *before);
int watched_lock(pthread_mutex_t *mutex);
int watched_unlock(pthread_mutex_t *mutex);
int watched_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, const struct timespec *until);
int watched_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                   void *arg);

#undef memcpy /* these two are macros already on macOS */
#undef memmove
#define memcpy(...) watched_copy(__VA_ARGS__)
#define memmove(...) watched_copy(__VA_ARGS__)
#define read(...) watched_read(__VA_ARGS__)
#define write(...) watched_write(__VA_ARGS__)
#define close(...) watched_close(__VA_ARGS__)
#define pipe(...) watched_pipe(__VA_ARGS__)
#define sigaction(...) watched_sigaction(__VA_ARGS__)
#define pthread_mutex_lock(...) watched_lock(__VA_ARGS__)
#define pthread_mutex_unlock(...) watched_unlock(__VA_ARGS__)
#define pthread_cond_wait(...) watched_wait(__VA_ARGS__, NULL)
#define pthread_cond_timedwait(...) watched_wait(__VA_ARGS__)
#define pthread_create(...) watched_create(__VA_ARGS__)

#endif
