/* Decides when to reload, and calls execv. It needs no thread and no child process: the check is a
 * PeriodicCallback, so it runs between the program's other callbacks and never in the middle of
 * one. */
#include "autoreload.h"

#include "changes.h"
#include "executable.h"
#include "grow.h"
#include "handover.h"
#include "periodic.h"
#include "start_folder.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct hook {
    ioloop_callback *callback;
    void *arg;
};

static struct reloader {
    struct ioloop *loop;
    char **argv;
    struct periodic *checker;
    ioloop_timeout extra_check; /* for a file that will settle before the next regular check */
    struct changes changes;
    struct hook *hooks;
    size_t hook_count, hook_capacity;
    autoreload_listener *listener;
    void *listener_arg;
    size_t holds;
    bool pending; /* a reload is wanted, and waits only for holds */
    bool in_hooks;
} reloader;

/* ---- Starting again ---- */

/* Relative paths among the arguments must mean what they meant the first time. */
static int exec_from_start_folder(void) {
    const char *start_folder = ioloop_start_folder();
    char folder[PATH_MAX];
    bool moved =
        getcwd(folder, sizeof folder) && *start_folder && strcmp(folder, start_folder) != 0;
    if (chdir(start_folder) < 0 && moved)
        return -1;
    if (ioloop_handover_set_flags(0) == 0)
        execv(ioloop_executable_path(), reloader.argv);

    int error = errno;
    ioloop_handover_set_flags(FD_CLOEXEC);
    if (moved && chdir(folder) < 0)
        return -1;
    errno = error;
    return -1;
}

/* Gives a signal its default action, as execv is about to. An ignored signal stays ignored. */
static void stop_catching(int number, struct sigaction *saved) {
    sigaction(number, NULL, saved);
    if (saved->sa_handler != SIG_IGN)
        signal(number, SIG_DFL);
}

/* A handler for Ctrl-C only sets a flag in memory, and execv would lose that flag. So remove the
 * handlers first. An earlier signal has then stopped the loop, and a later one ends the process.
 * Returns -1 with errno set if execv failed, or 0 if the loop was told to stop first. */
static int restart(void) {
    fflush(NULL); /* execv would throw away what is in stdio's buffers */
    struct sigaction on_interrupt, on_terminate;
    stop_catching(SIGINT, &on_interrupt);
    stop_catching(SIGTERM, &on_terminate);
    int result = ioloop_stopping(reloader.loop) ? 0 : exec_from_start_folder();
    sigaction(SIGINT, &on_interrupt, NULL);
    sigaction(SIGTERM, &on_terminate, NULL);
    return result;
}

/* ---- Deciding when ---- */

static void check_files(void *arg);

static void set_pending(bool pending) {
    if (reloader.pending == pending)
        return;
    reloader.pending = pending;
    if (reloader.listener)
        reloader.listener(pending, reloader.listener_arg);
}

/* Checks every file again. Returns the path of one that should cause a reload now, or NULL. If
 * there is no memory for the extra check, the next regular check does its work. */
static const char *reason_to_reload(void) {
    int64_t now = ioloop_time(reloader.loop);
    const char *changed = ioloop_changes_check(&reloader.changes, now);
    int64_t soon = reloader.changes.check_again_at;
    ioloop_remove_timeout(reloader.loop, reloader.extra_check);
    if (soon && soon - now < reloader.changes.check_time)
        reloader.extra_check = ioloop_add_timeout(reloader.loop, soon, check_files, NULL);
    return changed;
}

/* Returns only if the reload did not happen. A hook may take a hold or stop the reloader. It may
 * also take so long that a new build has begun, so the code is checked once more. */
static void reload(const char *changed) {
    ioloop_changes_announce(&reloader.changes, changed);
    reloader.in_hooks = true;
    for (size_t i = 0; reloader.in_hooks && i < reloader.hook_count; i++)
        reloader.hooks[i].callback(reloader.hooks[i].arg);
    reloader.in_hooks = false;
    if (!reloader.pending || reloader.holds > 0)
        return;
    if (ioloop_changes_code_is_whole(&reloader.changes) && restart() < 0)
        ioloop_changes_complain(&reloader.changes, ioloop_executable_path(), strerror(errno));
    set_pending(false);
}

/* The files are checked once more, since a hold may have lasted through another edit. */
static void reload_if_free(void) {
    if (!reloader.pending || reloader.holds > 0 || reloader.in_hooks)
        return;
    const char *changed = reason_to_reload();
    if (changed)
        reload(changed);
    else
        set_pending(false);
}

/* dlopen may have loaded another library. If it cannot be added now, the next check tries again. */
static void check_files(void *arg) {
    (void)arg;
    ioloop_changes_watch_code(&reloader.changes);
    set_pending(reason_to_reload() != NULL);
    reload_if_free();
}

/* ---- The interface ---- */

int autoreload_start(struct ioloop *loop, char **argv, int64_t check_time) {
    if (reloader.checker || !argv || !argv[0]) {
        errno = reloader.checker ? EBUSY : EINVAL;
        return -1;
    }
    struct periodic *checker = periodic_new(loop, check_time, check_files, NULL);
    /* The first stamps are taken now, so that an edit before the first check is seen. */
    if (!checker || ioloop_changes_watch_code(&reloader.changes) < 0 ||
        ioloop_handover_prepare() < 0 || periodic_start(checker) < 0) {
        periodic_free(checker);
        return -1;
    }
    reloader.loop = loop;
    reloader.argv = argv;
    reloader.checker = checker;
    reloader.changes.check_time = check_time;
    return 0;
}

int autoreload_watch(const char *path) {
    return ioloop_changes_watch(&reloader.changes, path);
}

int autoreload_add_hook(ioloop_callback *hook, void *arg) {
    if (!hook) {
        errno = EINVAL;
        return -1;
    }
    struct hook *hooks =
        grow(reloader.hooks, &reloader.hook_capacity, reloader.hook_count + 1, sizeof *hooks);
    if (!hooks)
        return -1;
    hooks[reloader.hook_count++] = (struct hook){hook, arg};
    reloader.hooks = hooks;
    return 0;
}

void autoreload_set_listener(autoreload_listener *listener, void *arg) {
    reloader.listener = listener;
    reloader.listener_arg = arg;
}

void autoreload_hold(void) {
    reloader.holds++;
}

void autoreload_release(void) {
    if (reloader.holds == 0)
        return;
    reloader.holds--;
    reload_if_free();
}

void autoreload_stop(void) {
    periodic_free(reloader.checker);
    if (reloader.extra_check)
        ioloop_remove_timeout(reloader.loop, reloader.extra_check);
    ioloop_changes_free(&reloader.changes);
    ioloop_handover_forget();
    free(reloader.hooks);
    reloader = (struct reloader){0};
}
