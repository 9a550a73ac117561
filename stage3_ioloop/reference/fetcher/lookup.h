/* Looks a name up on a thread of its own, and hands the result to the loop as a callback. These
 * calls are for the loop's thread. */
#ifndef LOOKUP_H
#define LOOKUP_H

#include "ioloop.h"
#include "transfer.h"

#include <netdb.h>

enum { LOOKUP_THREADS_MAX = 256 }; /* those of cancelled lookups included */

/* The callback owns `addresses`. They are NULL if the lookup failed. */
typedef void lookup_callback(struct addrinfo *addresses, struct failure failure, void *arg);

struct lookup;

/* Looks up the transfer's host. If no thread is free, the transfer is paused until one is. Returns
 * a lookup that lasts until its callback or lookup_cancel, or NULL with errno set (EAGAIN if the
 * system refuses another thread). The macro passes on the callback's name, for the trace. */
#define lookup_start(transfer, callback, arg)                                                      \
    lookup_start_named(transfer, callback, arg, IOLOOP_CALL_SITE(#callback ", arg"))
struct lookup *lookup_start_named(struct transfer *transfer, lookup_callback *callback, void *arg,
                                  const char *name);

/* The callback will not be called. The thread cannot be stopped, and is cleared up when it ends. */
void lookup_cancel(struct lookup *lookup);

/* Stops every remaining thread from using the loop, without waiting for a name server. Call it just
 * before ioloop_close. */
void lookup_shutdown(void);

#endif
