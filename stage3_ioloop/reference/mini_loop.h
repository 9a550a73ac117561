/* The calls of ../mini_loop.h, on the library's loop or on the one from lab 3. The build includes
 * this before mini.c, and the shared include guard then keeps the small loop out. */
#ifndef MINI_LOOP_H
#define MINI_LOOP_H

#include "ioloop.h"
#include "labels.h"

#include <err.h>
#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/socket.h>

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

/* ---- Labels, for the trace and the stepper ----
 *
 * mini.c's `struct fetch` begins with its URL, and mini_server.c's `struct client` with its socket.
 * Labels are ignored until the loop has been made, so each function here makes it first. */

struct fetch;
struct client;

static inline void *label_fetch(void *fetch) {
    instance();
    ioloop_label_next(*(const char **)fetch);
    return fetch;
}

static inline void *label_client(void *client) {
    struct sockaddr_in peer;
    if (instance() && ioloop_labels_wanted() &&
        getpeername(*(int *)client, (struct sockaddr *)&peer, &(socklen_t){sizeof peer}) == 0) {
        char label[32];
        snprintf(label, sizeof label, "client on port %d", ntohs(peer.sin_port));
        ioloop_label_next(label);
    }
    return client;
}

static inline void *no_label(void *arg) {
    return arg;
}

/* clang-format off */
#define labelled(arg) \
    _Generic(arg, struct fetch *: label_fetch, struct client *: label_client, default: no_label)(arg)
/* clang-format on */
#define pthread_create(...) (instance(), pthread_create(__VA_ARGS__))
#define getaddrinfo(...) (ioloop_note(fetch->url, "looks up the name"), getaddrinfo(__VA_ARGS__))

/* ---- The calls ---- */

/* These are macros so that a recording names the line in mini.c. */
#define add_handler(fd, event, function, arg)                                                      \
    must_succeed(ioloop_add_handler(instance(), fd, event, function, labelled(arg)) == 0,          \
                 "add_handler")
#define add_callback(function, arg)                                                                \
    (pthread_rwlock_rdlock(&still_open),                                                           \
     must_succeed(ioloop_add_callback(instance(), function, labelled(arg)) == 0, "add_callback"),  \
     (void)pthread_rwlock_unlock(&still_open))
#define add_timeout(deadline, function, arg)                                                       \
    checked_handle(ioloop_add_timeout(instance(), nanoseconds(deadline), function, labelled(arg)))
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
