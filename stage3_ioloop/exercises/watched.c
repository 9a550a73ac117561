/* The wrappers of watched.h. A name in parentheses is the real function, and not the macro. */
#include "watched.h"

#include "part.h"

#include <stdatomic.h>

static void (*the_watcher)(enum watched_place place);
static bool wakes_spuriously;
static atomic_int threads;

void watched_set_watcher(void (*watcher)(enum watched_place place)) {
    the_watcher = watcher;
}

const char *watched_place_name(enum watched_place place) {
    static const char *const names[] = {[WATCHED_BEFORE_READ] = "just before a read",
                                        [WATCHED_AFTER_READ] = "just after a read",
                                        [WATCHED_BEFORE_WRITE] = "just before a write",
                                        [WATCHED_AFTER_WRITE] = "just after a write",
                                        [WATCHED_BAD_WRITE] = "just after a write that failed",
                                        [WATCHED_BEFORE_PIPE] = "just before a pipe is made",
                                        [WATCHED_AFTER_CLOSE] = "just after a close",
                                        [WATCHED_AFTER_COPY] = "just after a memcpy or memmove",
                                        [WATCHED_AFTER_SIGACTION] = "just after a sigaction",
                                        [WATCHED_BEFORE_LOCK] = "just before taking a lock",
                                        [WATCHED_BLOCKED] = "waiting for a lock",
                                        [WATCHED_AFTER_UNLOCK] = "just after releasing a lock",
                                        [WATCHED_BEFORE_WAIT] =
                                            "just before waiting on a condition variable"};
    return names[place];
}

static void reach(enum watched_place place) {
    int saved = errno;
    if (the_watcher)
        the_watcher(place);
    errno = saved;
}

/* ---- Descriptors, memory and signals ---- */

ssize_t watched_read(int fd, void *bytes, size_t size) {
    reach(WATCHED_BEFORE_READ);
    ssize_t result = (read)(fd, bytes, size);
    reach(WATCHED_AFTER_READ);
    return result;
}

ssize_t watched_write(int fd, const void *bytes, size_t size) {
    reach(WATCHED_BEFORE_WRITE);
    ssize_t result = (write)(fd, bytes, size);
    bool is_bad = result < 0 && fd >= 0 && (errno == EBADF || errno == EPIPE);
    reach(is_bad ? WATCHED_BAD_WRITE : WATCHED_AFTER_WRITE);
    return result;
}

int watched_close(int fd) {
    int result = (close)(fd);
    reach(WATCHED_AFTER_CLOSE);
    return result;
}

int watched_pipe(int ends[2]) {
    reach(WATCHED_BEFORE_PIPE);
    return unkind_refuses(UNKIND_PIPE) ? -1 : (pipe)(ends);
}

void *watched_copy(void *to, const void *from, size_t size) {
    (memmove)(to, from, size);
    reach(WATCHED_AFTER_COPY);
    return to;
}

int watched_sigaction(int number, const struct sigaction *action, struct sigaction *before) {
    int result = (sigaction)(number, action, before);
    reach(WATCHED_AFTER_SIGACTION);
    return result;
}

/* ---- Locks ---- */

int watched_lock(pthread_mutex_t *mutex) {
    reach(WATCHED_BEFORE_LOCK);
    if (pthread_mutex_trylock(mutex) == 0)
        return 0;
    reach(WATCHED_BLOCKED);
    return (pthread_mutex_lock)(mutex);
}

int watched_unlock(pthread_mutex_t *mutex) {
    int result = (pthread_mutex_unlock)(mutex);
    reach(WATCHED_AFTER_UNLOCK);
    return result;
}

void watched_wake_spuriously(void) {
    wakes_spuriously = true;
}

int watched_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, const struct timespec *until) {
    static _Thread_local unsigned waits;
    reach(WATCHED_BEFORE_WAIT);
    if (wakes_spuriously && waits++ % 2 == 0)
        return 0;
    return until ? (pthread_cond_timedwait)(condition, mutex, until)
                 : (pthread_cond_wait)(condition, mutex);
}

/* ---- Threads ---- */

struct start {
    void *(*run)(void *);
    void *arg;
};

static void count_end(void *unused) {
    (void)unused;
    threads--;
}

static void *run_counted(void *arg) {
    struct start start = *(struct start *)arg;
    (free)(arg);
    void *volatile result;
    pthread_cleanup_push(count_end, NULL); /* so that pthread_exit counts too */
    result = start.run(start.arg);
    pthread_cleanup_pop(true);
    return result;
}

int watched_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                   void *arg) {
    struct start *start = unkind_refuses(UNKIND_THREAD) ? NULL : (malloc)(sizeof *start);
    if (!start)
        return EAGAIN;
    *start = (struct start){run, arg};
    threads++;
    must((errno = (pthread_create)(thread, attributes, run_counted, start)) == 0, "pthread_create");
    return 0;
}

int watched_threads(void) {
    return threads;
}
