/* The server's side of its clients' connections. Each one looks after itself, from the first
 * request to the close. For the loop's thread only. */
#ifndef CONNECTION_H
#define CONNECTION_H

#include "http.h"
#include "ioloop.h"

/* Fills in the reply to a GET or HEAD of `path`, which lasts only for the call. Returns how long to
 * wait before sending it, which is usually 0. It must not free the server. */
typedef int64_t responder(const char *path, struct reply *reply, void *arg);

/* What all the connections of one server share. */
struct connections {
    struct ioloop *loop;
    responder *respond;
    void *arg;
    int64_t timeout; /* for a client to send a whole request, or to take a whole reply */
    bool winding_up; /* while it is set, a reply asks the client not to send another request */
    struct connection *first;
};

/* Takes over a socket that was just accepted. On failure closes it, and returns -1. */
int connections_add(struct connections *all, int fd);

/* Whether closing every connection now would be likely to lose a request. */
bool connections_are_busy(const struct connections *all);

void connections_close(struct connections *all);

#endif
