/* The selector: one thread waits for many descriptors at once, and then calls the handlers of those
 * that are ready.
 *
 * Failure is -1 or NULL with errno set, and leaves the selector as it was. One thread at a time may
 * use a selector. A handler may make any call except selector_select, selector_dispatch and
 * selector_free. The selector never owns a descriptor or an `arg`. */
#ifndef IOLOOP_SELECTOR_H
#define IOLOOP_SELECTOR_H

#include "ioloop_public.h"

#include <stdint.h>

IOLOOP_BEGIN_PUBLIC

struct selector;

/* Readiness is level-triggered: a handler is called again and again for as long as a read (or a
 * write) would not block. After an error or a hang-up neither would, so the handler gets the READ
 * or WRITE that it asked for. ERROR may come with it, as a hint: select cannot tell. */
enum { SELECTOR_READ = 1, SELECTOR_WRITE = 2, SELECTOR_ERROR = 4 };
enum { SELECTOR_FOREVER = -1 };

typedef void selector_handler(int fd, unsigned events, void *arg);

/* Uses the back end that IOLOOP_BACKEND names, or else the best that the system has.
 * EINVAL: the system has no back end of that name. */
struct selector *selector_new(void);

/* Puts the errno value of a failed selector_new into words. */
const char *selector_explain(int error);

/* Forgets every handler, and closes none of their descriptors. NULL is allowed. */
void selector_free(struct selector *selector);

/* "epoll", "kqueue", "poll" or "select". */
const char *selector_backend_name(const struct selector *selector);

/* Makes a descriptor non-blocking and close-on-exec, as one in a selector should be.
 * Descriptors 0, 1 and 2 are special: they stay open across an exec, and preparing one never makes
 * another non-blocking. If that cannot be avoided, it stays blocking. */
int selector_prepare_fd(int fd);

/* Watches `fd` for READ, WRITE, both, or (for now) neither.
 * EEXIST: it is registered already. EBADF: it is not open. EINVAL: no handler, or unknown events.
 * EPERM: it is a file on disk, which is never worth waiting for: it counts as ready even when a
 * read will take seconds. (epoll and kqueue also refuse a device that is like that, such as
 * /dev/null.) EMFILE: the back end is select, and fd is FD_SETSIZE or more. */
int selector_register(struct selector *selector, int fd, unsigned events, selector_handler *handler,
                      void *arg);

/* Changes what is waited for. If `fd` was closed and opened again while it was registered, call
 * this before the next wait, even with the same events. ENOENT: `fd` is not registered. */
int selector_modify(struct selector *selector, int fd, unsigned events);

/* Changes which handler is called. ENOENT: `fd` is not registered. EINVAL: no handler. */
int selector_set_handler(struct selector *selector, int fd, selector_handler *handler, void *arg);

/* Call it before closing `fd`. The handler is not called again, even if the descriptor has already
 * been found ready. ENOENT, the only error: `fd` is not registered. */
int selector_unregister(struct selector *selector, int fd);

/* Sleeps until a descriptor is ready, `timeout` nanoseconds have passed, or a signal is caught.
 * Returns how many are ready, even after a signal. A timeout of 0 only looks, and a negative one
 * waits for ever. A result of 0 does not prove that the time has passed, so check the clock: a
 * timeout of over 20 days is cut to that, and a descriptor that was closed too soon can end a wait.
 */
int selector_select(struct selector *selector, int64_t timeout);

/* Calls the handler of each descriptor that the last selector_select found ready, once. */
void selector_dispatch(struct selector *selector);

IOLOOP_END_PUBLIC

#include "selector_observed.h" /* for the trace and the recording */

#endif
