/* Fetches URLs on the loop. For the loop's thread. */
#ifndef LOOP_FETCH_H
#define LOOP_FETCH_H

#include "scheduler.h"

#include <netdb.h>

/* With this driver, a scheduler does all its waiting on ioloop_instance(), which must exist. */
extern const struct driver loop_driver;

/* For when the loop has stopped for the last time. Ends any round that is still running, prints
 * what has arrived, and ends or detaches the threads. */
void loop_driver_shutdown(struct scheduler *scheduler);

/* ---- Lookups block, so they run on other threads (lookup.c) ---- */

enum { LOOKUP_THREADS_MAX = 256 }; /* further names wait for a thread */

/* `addresses` are NULL if the lookup failed. They are valid until lookup_free. */
typedef void lookup_callback(const struct addrinfo *addresses, struct failure failure, void *arg);

struct lookup;

/* Looks up the transfer's host. Returns NULL with errno set on failure: EAGAIN means that the
 * system refuses another thread. */
struct lookup *lookup_start(struct transfer *transfer, lookup_callback *callback, void *arg);

/* A wait for a thread is not the server's fault, so the URL's time begins again. NULL is allowed.
 * If lookup_queue_is_timed is set, this does nothing, and the wait counts towards --max-time. */
void lookup_restart_time_if_queued(struct lookup *lookup);
extern bool lookup_queue_is_timed;

/* Call it before the transfer ends. If the callback has not run, it never will. NULL is allowed. */
void lookup_free(struct lookup *lookup);

/* Stops every remaining thread from using the loop, without waiting for a name server. Call it just
 * before ioloop_close. */
void lookup_shutdown(void);

/* ---- A write to a slow reader runs on another thread too (writer.c) ---- */

output_writer writer_start;

/* Waits for the write that is under way, and ends the thread. The loop must have stopped. */
void writer_shutdown(void);

#endif
