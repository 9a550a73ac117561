/* Replaces the running program with a fresh start of itself, in the same process, when its
 * executable, a shared library that it has loaded or a watched file changes.
 *
 * Failure is -1 with errno set. These calls are for the loop's thread, and may be made from any
 * callback or hook. Except for autoreload_stop, they may also come before autoreload_start. Those
 * marked (env) change the environment, so make them before starting any other thread.
 *
 * Each reload, and each reason for not being able to, is reported once on standard error. */
#ifndef IOLOOP_AUTORELOAD_H
#define IOLOOP_AUTORELOAD_H

#include "ioloop.h"

IOLOOP_BEGIN_PUBLIC

/* Watches the executable and its libraries, and checks all the watched files every `check_time`.
 * `argv` is main's, and is kept. (env)
 *
 * A reload comes when a file has changed and then stayed the same for 0.1 s, or for `check_time` if
 * that is shorter. It waits while the executable or a library is missing or half written. Any other
 * file that keeps changing delays it for a few checks at most.
 *
 * EBUSY: it is started already. EINVAL: no argv, or `check_time` is 0 or less. */
int autoreload_start(struct ioloop *loop, char **argv, int64_t check_time);

/* Watches a file for changes from now on, so call it before reading the file. A file that is
 * missing causes no reload until it appears. The path is copied. */
int autoreload_watch(const char *path);

/* Has `hook` called just before execv, after the hooks added earlier. If execv fails the program
 * goes on and tries again, so a hook may run many times, and must leave the program usable. */
int autoreload_add_hook(ioloop_callback *hook, void *arg);

/* Stops checking, and forgets the files, hooks, holds, listener and kept descriptors. Call it
 * before the loop is closed. It is harmless at any time. It also removes the environment variables
 * that were set for the next run, so no other thread may be using the environment. */
void autoreload_stop(void);

/* Whether this run of the program was started by a reload. */
bool autoreload_reloaded(void);

/* ---- Delaying a reload ---- */

/* There is no reload while there have been more holds than releases. If one is pending, it happens
 * inside the last release, so release only where the program is ready to be replaced. A release
 * with no hold does nothing. */
void autoreload_hold(void);
void autoreload_release(void);

/* A busy server always has work in flight, and must stop taking more. `listener` is called with
 * true when a reload becomes pending, and may then take a hold while it finishes up. It is called
 * with false if the reload is cancelled. There is one listener, and NULL removes it. */
typedef void autoreload_listener(bool pending, void *arg);
void autoreload_set_listener(autoreload_listener *listener, void *arg);

/* ---- Keeping a descriptor ---- */

/* Has `fd` stay open across each reload, and be close-on-exec otherwise. The caller still owns it,
 * and must keep it open until autoreload_stop, or until another is kept under that name. (env)
 * EINVAL: `name` is not 1 to 32 letters, digits and underscores. EBADF: `fd` is not open. */
int autoreload_keep_fd(const char *name, int fd);

/* Claims the descriptor that the run before this one kept under `name`. The caller owns it, and
 * keeps it again to pass it on. (env)
 * ENOENT: there is none, as on the first run. */
int autoreload_inherited_fd(const char *name);

IOLOOP_END_PUBLIC

#endif
