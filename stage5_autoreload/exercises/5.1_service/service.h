/* The descriptors of a small server, and its reload. Failure is -1 with errno set. */
#ifndef EXERCISE_SERVICE_H
#define EXERCISE_SERVICE_H

#include "fault.h" /* lets the check make calls fail */

#include <stdbool.h>
#include <stdio.h>
#include <sys/socket.h>

struct service {
    FILE *log;
    int wake[2]; /* a pipe */
    int listener;
    int client; /* the latest; -1 until service_accept */
};

/* Opens the log to append to it, makes the pipe, and listens on a free port of 127.0.0.1. */
int service_open(struct service *service, const char *log_path);

/* Accepts one more client, and returns 0. Earlier clients stay connected: the caller has kept their
 * descriptors, and may close any of them. */
int service_accept(struct service *service);

/* Writes the line "reloading" to the log, and starts argv[0] in this process. Returns only if that
 * fails. */
int service_reload(struct service *service, char **argv);

/* The check's stubs. They are the real calls, but can be made to fail. */
#define bind(...) (fault_for("bind") ? -1 : bind(__VA_ARGS__))
#define listen(...) (fault_for("listen") ? -1 : listen(__VA_ARGS__))

#endif
