/* The thread in supervised_server's child that watches the page, the executable and its libraries.
 * These calls are for the loop's thread. */
#ifndef WATCHER_H
#define WATCHER_H

#include "changes.h"
#include "ioloop.h"

#include <pthread.h>
#include <sys/types.h>

struct watcher {
    /* The caller sets these, and leaves the rest as zeros. */
    struct ioloop *loop;
    const char *page;
    int64_t check_time;
    pid_t supervisor;         /* if it ends, the loop is stopped, so that the child ends too */
    ioloop_callback *changed; /* runs on the loop when a restart is wanted */
    void *arg;
    int64_t patience; /* how long the loop then has to answer, before the thread ends the process */

    struct changes changes; /* the thread's, except from `changed` until watcher_confirm */
    int answers[2];         /* a pipe to the thread: a byte means "go on", and a close "finish" */
    pthread_t thread;
};

/* Takes the first stamps and starts the thread. Returns 0, or -1 with errno set. */
int watcher_start(struct watcher *watcher);

/* Call it once after each `changed`, when the server is ready to exit. It looks at the files again,
 * and returns whether the restart is still wanted. If not, the thread goes on watching. */
bool watcher_confirm(struct watcher *watcher);

/* Ends the thread. Call it before the loop is closed. */
void watcher_stop(struct watcher *watcher);

#endif
