/* Lab 5: the reloader. README.md has the steps. Add any fields, types and functions that you need.
 */
#include "autoreload.h"

#include "executable.h"
#include "handover.h"
#include "periodic.h"
#include "start_folder.h"
#include "whole_file.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __APPLE__ /* its names for these fields of struct stat */
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif

static struct reloader {
    struct ioloop *loop;        /* NULL until autoreload_start has succeeded */
    char **argv;                /* the same */
    bool announced, complained; /* which of the two messages have been printed */
} reloader;

/* ---- Given ---- */

static int restart(void);

/* Says why there can be no reload, unless that has been said. */
static void complain(const char *path, const char *reason) {
    if (!reloader.complained)
        fprintf(stderr, "autoreload: cannot reload: %s: %s\n", path, reason);
    reloader.complained = true;
}

/* Gives a signal its default action, as execv is about to. An ignored signal stays ignored. */
static void stop_catching(int number, struct sigaction *saved) {
    sigaction(number, NULL, saved);
    if (saved->sa_handler != SIG_IGN)
        signal(number, SIG_DFL);
}

/* Says which file has changed, and calls restart. It returns only if there was no reload.
 *
 * Ctrl-C only sets a flag in memory, and execv would lose that flag. So the signal handlers are
 * removed first. An earlier signal has then stopped the loop, and a later one ends the process. */
static void reload(const char *changed) {
    if (!reloader.announced)
        fprintf(stderr, "autoreload: %s changed; reloading\n", changed);
    reloader.announced = true;
    struct sigaction on_interrupt, on_terminate;
    stop_catching(SIGINT, &on_interrupt);
    stop_catching(SIGTERM, &on_terminate);
    if (!ioloop_stopping(reloader.loop) && restart() < 0)
        complain(ioloop_executable_path(), strerror(errno));
    sigaction(SIGINT, &on_interrupt, NULL);
    sigaction(SIGTERM, &on_terminate, NULL);
}

/* ---- Starting again: step 2 ---- */

/* Returns only if it fails: -1, with errno set. */
static int restart(void) {
    errno = ENOSYS; /* "not implemented" */
    return -1;
}

/* ---- Watching files: steps 1, 3 and 4 ---- */

int autoreload_watch(const char *path) {
    errno = ENOSYS;
    return -1;
}

/* Looks at the watched files, and calls reload if it is time to. */
static void check_files(void *arg) {
    (void)reload; /* this line only silences a warning until you call reload */
}

/* autoreload_start calls this. Returns 0, or -1 with errno set. */
static int start_checking(struct ioloop *loop, int64_t check_time) {
    (void)check_files; /* the same */
    errno = ENOSYS;
    return -1;
}

/* autoreload_stop calls this, even if nothing was started, and then sets `reloader` to zeros. */
static void stop_checking(void) {
}

/* ---- Putting a reload off: step 5 ---- */

void autoreload_hold(void) {
}

void autoreload_release(void) {
}

/* ---- Given ---- */

int autoreload_start(struct ioloop *loop, char **argv, int64_t check_time) {
    if (reloader.loop || !argv || !argv[0] || check_time <= 0) {
        errno = reloader.loop ? EBUSY : EINVAL;
        return -1;
    }
    if (ioloop_handover_prepare() < 0 || start_checking(loop, check_time) < 0)
        return -1;
    reloader.loop = loop;
    reloader.argv = argv;
    return 0;
}

void autoreload_stop(void) {
    stop_checking();
    ioloop_handover_forget();
    reloader = (struct reloader){0};
}
