/* The thread in supervised_server's child that watches the files. */
#ifndef WATCHER_H
#define WATCHER_H

#include "ioloop.h"

#include <pthread.h>
#include <sys/stat.h>
#include <sys/types.h>

enum { WATCHED_FILES = 2 };

struct watcher {
    /* The caller sets these. */
    struct ioloop *loop;
    const char *paths[WATCHED_FILES];
    int64_t check_time;
    pid_t supervisor;         /* if it goes, the loop is stopped, so that the child is no orphan */
    ioloop_callback *changed; /* runs on the loop, once, when a change has settled */
    void *arg;
    int64_t patience; /* for watcher_stop after that; then the process exits with EXIT_RESTART */

    const char *changed_path; /* for `changed` to read */

    struct stat first[WATCHED_FILES];
    int quit[2]; /* a pipe: closing one end tells the thread to finish */
    pthread_t thread;
};

/* Takes the first stamps and starts the thread. Returns 0, or -1 with errno set. */
int watcher_start(struct watcher *watcher);

/* Ends the thread. Call it before the loop is closed. */
void watcher_stop(struct watcher *watcher);

#endif
