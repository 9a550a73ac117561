/* What autoreload.c does with a PeriodicCallback, done with a thread: look, sleep, look again. */
#include "watcher.h"

#include "supervisor.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

/* A file that is not there has no links. */
static struct stat stamp_of(const char *path) {
    struct stat stamp;
    return stat(path, &stamp) == 0 ? stamp : (struct stat){0};
}

/* The ctime moves at every write, and also when the mtime is set. */
static bool same_stamp(const struct stat *a, const struct stat *b) {
    return a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

/* Returns a file that has changed, if all are there and none has moved since the last look. */
static const char *look(const struct watcher *watcher, struct stat latest[WATCHED_FILES]) {
    const char *changed = NULL;
    bool settled = true;
    for (int i = 0; i < WATCHED_FILES; i++) {
        struct stat stamp = stamp_of(watcher->paths[i]);
        settled &= stamp.st_nlink > 0 && same_stamp(&stamp, &latest[i]);
        if (!same_stamp(&stamp, &watcher->first[i]))
            changed = watcher->paths[i];
        latest[i] = stamp;
    }
    return settled ? changed : NULL;
}

/* Sleeps, and returns false if it was told to finish meanwhile. */
static bool nap(const struct watcher *watcher, int64_t time) {
    int64_t milliseconds = time / IOLOOP_MILLISECOND + 1;
    struct pollfd quit = {.fd = watcher->quit[0], .events = POLLIN};
    return poll(&quit, 1, milliseconds < INT_MAX ? (int)milliseconds : INT_MAX) <= 0;
}

static void *watch(void *arg) {
    struct watcher *watcher = arg;
    struct stat latest[WATCHED_FILES] = {0};
    while (!(watcher->changed_path = look(watcher, latest))) {
        if (getppid() != watcher->supervisor)
            ioloop_stop(watcher->loop);
        if (!nap(watcher, watcher->check_time))
            return NULL;
    }
    /* Ask the loop to finish up. If it is stuck and cannot, this thread still can. */
    ioloop_add_callback(watcher->loop, watcher->changed, watcher->arg);
    if (nap(watcher, watcher->patience))
        _exit(EXIT_RESTART);
    return NULL;
}

int watcher_start(struct watcher *watcher) {
    for (int i = 0; i < WATCHED_FILES; i++)
        watcher->first[i] = stamp_of(watcher->paths[i]);
    if (pipe(watcher->quit) < 0)
        return -1;
    sigset_t all, before; /* signals are for the loop's thread */
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&watcher->thread, NULL, watch, watcher);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error == 0)
        return 0;
    close(watcher->quit[0]);
    close(watcher->quit[1]);
    errno = error;
    return -1;
}

void watcher_stop(struct watcher *watcher) {
    close(watcher->quit[1]);
    pthread_join(watcher->thread, NULL);
    close(watcher->quit[0]);
}
