/* Another design: stamps as text, settling by the clock, a chain of timeouts, and fchdir. It also
 * waits a short while for other files, so that saving several gives one reload. */
#include "autoreload.h"

#include "executable.h"
#include "grow.h"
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

enum { STAMP_SIZE = 96, PATIENCE = 4 };

struct file {
    char *path, first[STAMP_SIZE], seen[STAMP_SIZE];
    int64_t seen_since;
    bool is_code;
};

static struct reloader {
    struct ioloop *loop;        /* NULL until autoreload_start has succeeded */
    char **argv;                /* the same */
    bool announced, complained; /* which of the two messages have been printed */
    struct file *files;
    size_t count, capacity;
    ioloop_timeout next_check;
    int64_t check_time;
    int holds, checks_waited;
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

static int restart(void) {
    int here = open(".", O_RDONLY | O_CLOEXEC);
    if (here < 0)
        return -1;
    fflush(NULL);
    ioloop_handover_set_flags(0);
    if (chdir(ioloop_start_folder()) == 0)
        execv(ioloop_executable_path(), reloader.argv);
    int error = errno;
    ioloop_handover_set_flags(FD_CLOEXEC);
    if (fchdir(here) < 0)
        error = errno;
    close(here);
    errno = error;
    return -1;
}

static void describe(const char *path, char stamp[STAMP_SIZE]) {
    struct stat info;
    stamp[0] = '\0';
    if (stat(path, &info) == 0)
        snprintf(stamp, STAMP_SIZE, "%llu %lld %lld.%ld", (unsigned long long)info.st_ino,
                 (long long)info.st_size, (long long)info.st_ctim.tv_sec, info.st_ctim.tv_nsec);
}

static int add_file(const char *path, bool is_code) {
    char absolute[PATH_MAX];
    if (ioloop_path_from_here(absolute, path) < 0)
        return -1;
    for (size_t i = 0; i < reloader.count; i++) {
        if (strcmp(reloader.files[i].path, absolute) == 0) {
            reloader.files[i].is_code |= is_code;
            return 0;
        }
    }
    struct file *files =
        grow(reloader.files, &reloader.capacity, reloader.count + 1, sizeof *files);
    if (!files)
        return -1;
    reloader.files = files;
    struct file *file = &files[reloader.count];
    *file = (struct file){.path = strdup(absolute), .is_code = is_code};
    if (!file->path)
        return -1;
    describe(absolute, file->first);
    memcpy(file->seen, file->first, STAMP_SIZE);
    reloader.count++;
    return 0;
}

int autoreload_watch(const char *path) {
    return add_file(path, false);
}

static int add_code(const struct loaded_file *file, void *arg) {
    (void)arg;
    return add_file(file->path, true);
}

static bool has_settled(struct file *file, int64_t now) {
    char stamp[STAMP_SIZE] = "";
    describe(file->path, stamp);
    if (strcmp(stamp, file->seen) != 0) {
        memcpy(file->seen, stamp, STAMP_SIZE);
        file->seen_since = now;
        reloader.announced = reloader.complained = false;
    }
    return now - file->seen_since >= reloader.check_time;
}

static void look(void) {
    const struct file *changed = NULL, *broken = NULL;
    bool must_wait = false, would_wait = false;
    int64_t now = ioloop_time(reloader.loop);
    for (struct file *file = reloader.files; file < reloader.files + reloader.count; file++) {
        bool is_settled = has_settled(file, now);
        if (strcmp(file->seen, file->first) == 0)
            continue;
        would_wait |= !is_settled;
        must_wait |= !is_settled && file->is_code;
        if (is_settled && file->seen[0])
            changed = file;
        if (is_settled && file->is_code && ioloop_why_not_whole(file->path))
            broken = file;
    }
    if (broken)
        complain(broken->path, ioloop_why_not_whole(broken->path));
    else if (changed && !must_wait && !reloader.holds &&
             (!would_wait || ++reloader.checks_waited > PATIENCE))
        reload(changed->path);
}

static void check_files(void *arg) {
    look();
    reloader.next_check = ioloop_call_later(reloader.loop, reloader.check_time, check_files, arg);
}

static int start_checking(struct ioloop *loop, int64_t check_time) {
    reloader.check_time = check_time;
    if (ioloop_each_loaded_file(add_code, NULL) == 0)
        reloader.next_check = ioloop_call_later(loop, check_time, check_files, NULL);
    return reloader.next_check ? 0 : -1;
}

static void stop_checking(void) {
    if (reloader.loop)
        ioloop_remove_timeout(reloader.loop, reloader.next_check);
    while (reloader.count > 0)
        free(reloader.files[--reloader.count].path);
    free(reloader.files);
}

void autoreload_hold(void) {
    reloader.holds++;
}

void autoreload_release(void) {
    if (reloader.holds > 0 && --reloader.holds == 0 && reloader.loop)
        look();
}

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
