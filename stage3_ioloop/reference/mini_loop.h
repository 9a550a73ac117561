/* The calls of ../mini_loop.h, on the library's loop or on the one from lab 3. The build includes
 * this before mini.c, and the shared include guard then keeps the small loop out. */
#ifndef MINI_LOOP_H
#define MINI_LOOP_H

#include "ioloop.h"

#include <err.h>
#include <errno.h>
#include <pthread.h>

enum { READ = IOLOOP_READ, WRITE = IOLOOP_WRITE };
typedef ioloop_handler handler_function;
typedef ioloop_callback callback_function;

/* A lookup may end after close_loop, and must not use the loop then. Threads share this lock while
 * they add callbacks, and close_loop takes it for good. */
static pthread_rwlock_t still_open = PTHREAD_RWLOCK_INITIALIZER;

static inline struct ioloop *instance(void) {
    struct ioloop *loop = ioloop_instance();
    if (!loop)
        errx(1, "cannot make the loop: %s", ioloop_explain(errno));
    return loop;
}

static inline int64_t nanoseconds(double seconds) {
    return seconds < 9e9 ? (int64_t)(seconds * 1e9) : IOLOOP_NEVER;
}

/* The small loop's calls return no failure, so a failure here ends the program. */
static inline void must_succeed(bool succeeded, const char *call) {
    if (!succeeded)
        err(1, "%s", call);
}

static inline long checked_handle(ioloop_timeout handle) {
    must_succeed(handle != 0, "add_timeout");
    return (long)handle;
}

/* These are macros so that a recording names the line in mini.c. */
#define add_handler(fd, event, function, arg)                                                      \
    must_succeed(ioloop_add_handler(instance(), fd, event, function, arg) == 0, "add_handler")
#define add_callback(function, arg)                                                                \
    (pthread_rwlock_rdlock(&still_open),                                                           \
     must_succeed(ioloop_add_callback(instance(), function, arg) == 0, "add_callback"),            \
     (void)pthread_rwlock_unlock(&still_open))
#define add_timeout(deadline, function, arg)                                                       \
    checked_handle(ioloop_add_timeout(instance(), nanoseconds(deadline), function, arg))
#define remove_handler(fd) ((void)ioloop_remove_handler(instance(), fd))
#define remove_timeout(handle) ioloop_remove_timeout(instance(), (ioloop_timeout)(handle))
#define prepare_fd ioloop_prepare_fd
#define now() ((double)ioloop_time(instance()) / 1e9)
#define start() ioloop_start(instance())
#define stop() ioloop_stop(instance())

static inline void close_loop(void) {
    pthread_rwlock_wrlock(&still_open);
    ioloop_close(instance());
}

#endif
