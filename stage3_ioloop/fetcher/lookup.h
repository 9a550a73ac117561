/* Looks a name up on a thread of its own, and hands the result to the loop as a callback. These
 * calls are for the loop's thread. */
#ifndef LOOKUP_H
#define LOOKUP_H

#include "ioloop.h"
#include "status.h"
#include "url.h"

#include <netdb.h>

/* The callback owns `addresses`. They are NULL if the lookup failed. */
typedef void lookup_callback(struct addrinfo *addresses, struct failure failure, void *arg);

struct lookup;

/* Copies the URL's host and port, and starts the thread. Returns NULL with errno set (EAGAIN if
 * there are too many threads), or a lookup that lasts until its callback or lookup_cancel. */
#define lookup_start(loop, url, callback, arg)                                                     \
    lookup_start_named(loop, url, callback, arg, #callback)
struct lookup *lookup_start_named(struct ioloop *loop, const struct url *url,
                                  lookup_callback *callback, void *arg, const char *name);

/* The callback will not be called. The thread cannot be stopped, and is cleared up when it ends. */
void lookup_cancel(struct lookup *lookup);

/* Cuts every remaining thread off from the loop, without waiting for a name server. Call it just
 * before ioloop_close. */
void lookup_shutdown(void);

#endif
