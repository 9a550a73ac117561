/* What the scenarios for the examples share: starting a server, and being its client. */
#ifndef EXAMPLES_CLIENT_H
#define EXAMPLES_CLIENT_H

#include "kit.h"

extern const struct scenario fetchers[], hello[], sweep[], reloading[], mini_server[];

/* The program under test, with these arguments. */
#define EXAMPLE(...) ((struct command){.program = tested_program(), .args = ARGS(__VA_ARGS__)})

/* It exits with this code, and its message contains `part`. */
void expect_refusal(struct command command, int code, const char *part);

/* --help works, and has a usage line and an example. */
void expect_help(void);

/* The library of preload/stand_ins.c, for a command's `preload`. NULL if this is not Linux. */
const char *stand_ins(void);

/* Sends SIGTERM, and fails unless the server dies by that signal. Returns OK, since this is the
 * last step of most scenarios. */
const char *stop_serving(struct served server);

/* A connection, and what has come on it that no reply has used yet. */
struct client {
    int fd;
    struct buffer input;
};

struct answer {
    int status;
    const char *head, *body;
};

struct client client_open(struct served server);
void client_close(struct client *client);

/* The text of a plain GET. */
const char *request_for(const char *path);

/* Read the next reply: the whole of it, or only a head, as after HEAD. */
struct answer client_read(struct client *client);
struct answer client_read_head(struct client *client);

/* The server closes the connection, and sends nothing more first. */
void expect_closed(struct client *client, const char *cause);

/* One GET, on a connection of its own. */
struct answer get(struct served server, const char *path);

#endif
