/* Decides when to reload. It needs no thread and no child process: the check is a PeriodicCallback,
 * so it runs between the program's other callbacks and never in the middle of one. */
#include "autoreload.h"

#include "grow.h"
#include "handover.h"
#include "image.h"
#include "periodic.h"
#include "restart.h"
#include "task.h"
#include "text.h"
#include "watch.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

static struct reloader {
    struct ioloop *loop;
    char **argv;
    struct periodic *checker;
    struct watch_list files;
    struct task *hooks;
    size_t hook_count, hook_capacity;
    autoreload_listener *listener;
    void *listener_arg;
    size_t holds;
    bool pending;   /* a reload is wanted, and only holds are in its way */
    bool announced; /* these two keep each message to once for each change */
    bool complained;
} reloader;

static void say(const char *before, const char *path, const char *after, const char *reason) {
    fprintf(stderr, "autoreload: %s", before);
    text_print(stderr, path, PATH_MAX);
    fprintf(stderr, "%s%s\n", after, reason);
}

static void complain(const char *path, const char *reason) {
    if (!reloader.complained)
        say("cannot reload: ", path, ": ", reason);
    reloader.complained = true;
}

static void set_pending(bool pending) {
    if (reloader.pending == pending)
        return;
    reloader.pending = pending;
    if (reloader.listener)
        reloader.listener(pending, reloader.listener_arg);
}

/* ---- Reloading ---- */

/* After execv there is no way back. If it loads half a program, that crashes. */
static bool code_is_whole(void) {
    for (size_t i = 0; i < reloader.files.count; i++) {
        const struct watched *file = &reloader.files.items[i];
        const char *fault =
            file->is_code && ioloop_watch_differs(file) ? ioloop_image_fault(file->path) : NULL;
        if (fault) {
            complain(file->path, fault);
            return false;
        }
    }
    return true;
}

/* Looks at every file again. Returns one whose change calls for a reload now, or NULL. */
static const struct watched *reason_to_reload(void) {
    if (ioloop_watch_refresh(&reloader.files)) { /* something is still being written */
        reloader.announced = reloader.complained = false;
        return NULL;
    }
    const struct watched *changed = ioloop_watch_changed(&reloader.files);
    return changed && code_is_whole() ? changed : NULL;
}

/* Returns only if the reload did not happen. A hook may do anything, even stop the reloader. */
static void reload(const char *changed) {
    if (!reloader.announced)
        say("", changed, " changed; ", "reloading");
    reloader.announced = true;
    reloader.holds++; /* so that a hook which holds and releases does not start this over */
    for (size_t i = 0; i < reloader.hook_count; i++)
        reloader.hooks[i].callback(reloader.hooks[i].arg);
    if (!reloader.pending || --reloader.holds > 0)
        return;
    if (ioloop_restart(reloader.loop, reloader.argv) < 0)
        complain(ioloop_image_path(), strerror(errno));
    set_pending(false);
}

/* The files are looked at once more, since a hold may have lasted through another edit. */
static void reload_if_free(void) {
    if (!reloader.pending || reloader.holds > 0)
        return;
    const struct watched *changed = reason_to_reload();
    if (changed)
        reload(changed->path);
    else
        set_pending(false);
}

static int watch_code(const char *path) {
    return ioloop_watch_add(&reloader.files, path, true);
}

static void check_files(void *arg) {
    (void)arg;
    ioloop_image_each_file(watch_code); /* dlopen may have added one; if this fails, next time */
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
    if (!checker || ioloop_image_each_file(watch_code) < 0 || ioloop_handover_prepare() < 0 ||
        periodic_start(checker) < 0) {
        periodic_free(checker);
        return -1;
    }
    reloader.loop = loop;
    reloader.argv = argv;
    reloader.checker = checker;
    return 0;
}

int autoreload_watch(const char *path) {
    return ioloop_watch_add(&reloader.files, path, false);
}

int autoreload_add_hook(ioloop_callback *hook, void *arg) {
    if (!hook) {
        errno = EINVAL;
        return -1;
    }
    struct task *hooks =
        grow(reloader.hooks, &reloader.hook_capacity, reloader.hook_count + 1, sizeof *hooks);
    if (!hooks)
        return -1;
    hooks[reloader.hook_count++] = (struct task){hook, arg};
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
    if (reloader.holds > 0)
        reloader.holds--;
    reload_if_free();
}

void autoreload_stop(void) {
    periodic_free(reloader.checker);
    ioloop_watch_free(&reloader.files);
    ioloop_handover_forget();
    free(reloader.hooks);
    reloader = (struct reloader){0};
}
