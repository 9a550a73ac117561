/* The scripted HTTP server. It listens on a free loopback port, inside the test's own process, and
 * shares no code with the stages. The path of a request chooses the reply: see replies.c, or run
 * `playground --help`. Any path that is not special gets itself and a newline as its body, and so
 * do /delay/MS, /barrier/N and /hold. A path may go on after its numbers: /delay/100/first. */
#ifndef HARNESS_SERVER_H
#define HARNESS_SERVER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

struct server;

struct server *server_start(void);      /* on 127.0.0.1 */
struct server *server_start_ipv6(void); /* on ::1; NULL if the machine has no such address */

/* Ends every connection. The records can still be read. A test that simply exits need not call it.
 */
void server_stop(struct server *server);

int server_port(const struct server *server);

/* server_url(server, "/a") is "http://127.0.0.1:PORT/a". It lasts until exit. */
const char *server_url(const struct server *server, const char *path);

/* Lets the requests that now wait at /hold go on. Later ones wait for the next call. */
void server_release(struct server *server);

/* ---- Replies written by the test ---- */

enum ending { THEN_CLOSE, THEN_STAY_OPEN, THEN_RESET };

struct script {
    const char *bytes; /* the whole reply, head and all; not copied */
    size_t size;       /* or 0 for strlen(bytes) */
    size_t split;      /* if not 0, pause after this many bytes... */
    size_t piece;      /* ...or after every so many */
    double pause;      /* in seconds */
    enum ending ending;
};

/* Returns a URL that gets this reply. */
const char *server_script(struct server *server, struct script script);

/* ---- What the server saw ---- */

struct request {
    const char *head;   /* all of it, as sent */
    const char *target; /* such as "/a?b" */
    double started;     /* when the head was in, on the clock of seconds_now */
    double ended;       /* just before the latest bytes of the reply went out; 0 until any have */
};

size_t server_connections(struct server *server); /* accepted so far */
size_t server_requests(struct server *server);
size_t server_count(struct server *server, const char *target); /* requests for just this target */
struct request server_request(struct server *server, size_t index); /* in order of arrival */

/* Waits until that many requests have come, or fails the test. */
void server_await(struct server *server, size_t requests, const char *cause);

/* The byte at this offset in the body of /bytes/N, /chunked/N and /until-close/N. */
char server_body_byte(size_t offset);
enum { SERVER_BODY_PERIOD = 53 }; /* after which the bytes repeat */

/* Lists the special paths, a line for each. */
void server_print_paths(FILE *stream);

#endif
