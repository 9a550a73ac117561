/* An HTTP/1.1 server for GET and HEAD, on the loop. The program says what to reply.
 *
 * Failure is -1 or NULL with errno set. These calls are for the loop's thread. */
#ifndef SERVER_H
#define SERVER_H

#include "connection.h"
#include "ioloop.h"

enum { SERVER_PORT = 8000 }; /* these two are the programs' defaults */
#define SERVER_TIMEOUT (60 * IOLOOP_SECOND)

struct server;

/* Returns a socket that listens on 127.0.0.1, for the caller to close. Port 0 picks a free one. */
int server_listen(int port);

/* Serves the clients of `listener`, which stays the caller's, and prints the address on standard
 * output. A client has `timeout` to send each request, and as long to take each reply. */
struct server *server_new(struct ioloop *loop, int listener, int64_t timeout, responder *respond,
                          void *arg);

/* For a responder: the path /delay/MS makes a server as slow as one likes. Returns the delay that
 * the path asks for, or 0. If it asks badly, replaces the reply. */
int64_t server_delay_for(const char *path, struct reply *reply);

/* Stops accepting, so that new clients wait in the listener's queue, and lets the present ones
 * finish. `drained` is called once, from a later timeout, when they have or `limit` has passed.
 * It may make any call here. No connection is cut. */
int server_drain(struct server *server, int64_t limit, ioloop_callback *drained, void *arg);

/* Accepts again, during a drain or after one. `drained` will not be called. */
void server_resume(struct server *server);

/* Closes every connection. Call it before the loop is closed. NULL is allowed. */
void server_free(struct server *server);

#endif
