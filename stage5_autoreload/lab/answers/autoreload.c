/* A solution to lab 5. A file has settled when two checks in a row find the same stamp. */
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

/* A stamp is a struct stat. One of all zeros stands for a file that is missing. */
struct watched {
    char path[PATH_MAX];
    struct stat first; /* the version that this run of the program uses */
    // from step 3
    struct stat latest; /* as the last check found it */
    bool settled;       /* the check before that found the same */
    // end
    // from step 4
    bool is_code;
    // end
    struct watched *next;
};

static struct reloader {
    struct ioloop *loop;        /* NULL until autoreload_start has succeeded */
    char **argv;                /* the same */
    bool announced, complained; /* which of the two messages have been printed */
    struct periodic *checker;
    struct watched *files;
    // from step 5
    size_t holds;
    // end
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

/* ---- Starting again ---- */

static int restart(void) {
    // from step 2
    fflush(NULL);
    char folder[PATH_MAX];
    bool knows_folder = getcwd(folder, sizeof folder) != NULL;
    if (chdir(ioloop_start_folder()) < 0)
        return -1;
    ioloop_handover_set_flags(0);
    execv(ioloop_executable_path(), reloader.argv);

    int error = errno;
    ioloop_handover_set_flags(FD_CLOEXEC);
    if (knows_folder && chdir(folder) < 0)
        return -1;
    errno = error;
    // end
    return -1;
}

/* ---- Watching files ---- */

static struct stat stamp_of(const char *path) {
    struct stat stamp;
    return stat(path, &stamp) == 0 ? stamp : (struct stat){0};
}

static bool same_time(struct timespec a, struct timespec b) {
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

static bool same(struct stat a, struct stat b) {
    return a.st_ino == b.st_ino && a.st_size == b.st_size && same_time(a.st_mtim, b.st_mtim) &&
           same_time(a.st_ctim, b.st_ctim);
}

int autoreload_watch(const char *path) {
    struct watched *file = calloc(1, sizeof *file);
    if (!file || ioloop_path_from_here(file->path, path) < 0) {
        free(file);
        return -1;
    }
    file->first = stamp_of(file->path);
    file->next = reloader.files;
    reloader.files = file;
    return 0;
}

// from step 4
static int watch_code(const struct loaded_file *loaded, void *arg) {
    (void)arg;
    if (autoreload_watch(loaded->path) < 0)
        return -1;
    reloader.files->is_code = true;
    return 0;
}

// end
// from step 3
/* It takes a new stamp, since a release can come long after the last check. */
static bool is_settled(const struct watched *file) {
    return file->settled && same(stamp_of(file->path), file->latest);
}

// end
// from step 4
static bool code_is_ready(void) {
    for (const struct watched *file = reloader.files; file; file = file->next) {
        if (!file->is_code || same(stamp_of(file->path), file->first))
            continue;
        if (!is_settled(file))
            return false;
        const char *problem = ioloop_why_not_whole(file->path);
        if (problem) {
            complain(file->path, problem);
            return false;
        }
    }
    return true;
}

// end
static bool calls_for_reload(const struct watched *file) {
    // from step 3
    return is_settled(file) && file->latest.st_mode != 0 && !same(file->latest, file->first);
    // before that
    // return !same(stamp_of(file->path), file->first);
    // end
}

static void reload_if_due(void) {
    // from step 5
    if (reloader.holds > 0)
        return;
    // end
    const struct watched *changed = reloader.files;
    while (changed && !calls_for_reload(changed))
        changed = changed->next;
    // from step 4
    if (changed && code_is_ready())
        reload(changed->path);
    // before that
    // if (changed)
    //     reload(changed->path);
    // end
}

static void check_files(void *arg) {
    (void)arg;
    // from step 3
    for (struct watched *file = reloader.files; file; file = file->next) {
        struct stat stamp = stamp_of(file->path);
        bool was_settled = file->settled;
        file->settled = same(stamp, file->latest);
        file->latest = stamp;
        if (file->settled && !was_settled)
            reloader.announced = reloader.complained = false;
    }
    // end
    reload_if_due();
}

static int start_checking(struct ioloop *loop, int64_t check_time) {
    // from step 4
    if (ioloop_each_loaded_file(watch_code, NULL) < 0)
        return -1;
    // end
    struct periodic *checker = periodic_new(loop, check_time, check_files, NULL);
    if (!checker || periodic_start(checker) < 0) {
        periodic_free(checker);
        return -1;
    }
    reloader.checker = checker;
    return 0;
}

static void stop_checking(void) {
    periodic_free(reloader.checker);
    for (struct watched *file = reloader.files, *next; file; file = next) {
        next = file->next;
        free(file);
    }
}

/* ---- Putting a reload off ---- */

void autoreload_hold(void) {
    // from step 5
    reloader.holds++;
    // end
}

void autoreload_release(void) {
    // from step 5
    if (reloader.holds == 0)
        return;
    reloader.holds--;
    reload_if_due();
    // end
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
