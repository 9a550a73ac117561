/* The descriptors of a small server, and its reload. Failure is -1 with errno set. */
#ifndef EXERCISE_SERVICE_H
#define EXERCISE_SERVICE_H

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

/* The check's stand-ins. They are the real calls, but can be made to fail. */
bool check_refuses(const char *call);
#define bind(...) (check_refuses("bind") ? -1 : bind(__VA_ARGS__))
#define listen(...) (check_refuses("listen") ? -1 : listen(__VA_ARGS__))

#endif
