/* What the capstone's parts are made of. The check starts the relay, and plays both the clients and
 * the upstream. Every wait is for an event, and fails only after PATIENCE seconds without progress.
 * `cause` is the likely cause that a failure shows. */
#ifndef CAPSTONE_CHECK_RIG_H
#define CAPSTONE_CHECK_RIG_H

#include "part.h"

#define PATIENCE 5.0
#define SETTINGS "my settings.txt"
#define LISTENING "listening on 127.0.0.1:"

enum { KIB = 1024, MIB = 1024 * KIB, DAY_MS = 86400000 };

/* Far more than the kernel's buffers hold between a sender and a receiver. */
enum { FLOOD_SIZE = 96 * MIB };

#define AWAIT(condition, expected, cause)                                                          \
    for (double await_limit = seconds_now() + scaled(PATIENCE); !(condition);)                     \
    keep_waiting(await_limit, expected, cause)
void keep_waiting(double limit, const char *expected, const char *cause);
void keep_waiting_with(double limit, const char *expected, const char *seen, const char *cause);

/* ---- The relay ---- */

struct times {
    int idle_ms, stats_ms, drain_ms;
};

extern struct rig {
    struct process *relay;
    int port;     /* the relay's */
    int upstream; /* the listening socket at which the relay is expected to connect */
} rig;

int new_upstream(void);
const char *settings_text(int upstream_port, struct times times);
void save_settings(const char *text); /* in one step, by a rename */

/* Starts the relay on the settings as they are, and waits for its first line. `command` needs only
 * what is unusual. */
void launch_relay(struct command command);
void start_relay(struct times times, struct command command); /* with a new upstream */

/* Expects that the relay is still running, and ends it. */
void end_relay(void);

const char *last_line(void); /* of standard output */
void await_output(const char *text, int times, const char *cause);
int count_errors(void); /* the lines on standard error that start with "relay: " */

void expect_only_named_lines(void); /* on standard output, so far */

/* Waits until the relay sleeps in a system call. One that spins never does. */
void await_sleep(const char *cause);

/* ---- Connections ---- */

enum side { CLIENT, UPSTREAM };

/* The two sockets that the check has for one connection. Each sends a stream of bytes of its own.
 */
struct link {
    int fd[2];
    size_t seed[2];
    size_t sent[2], arrived[2]; /* of the bytes from that side */
};

enum side other(enum side side);
const char *name_of(enum side side);

/* A new client. It is non-blocking, as all these sockets are. -1 if it was reset at once. */
int dial(const char *cause);
int accept_upstream(const char *cause);
struct link link_of(int client, int upstream);
struct link open_link(const char *cause);

/* Sends at most this many more bytes, without waiting. Returns how many, or -1 after a reset. */
long push(struct link *link, enum side from, size_t most);

/* On all the links at once, sends that many more bytes each way. Expects all that has been sent so
 * far to arrive intact. */
void transfer(struct link *links, size_t count, size_t up, size_t down, const char *cause);
void talk(struct link *link, const char *cause); /* a few bytes each way */

/* Sends, while the other side does not read, until the relay takes no more. */
void fill(struct link *link, enum side from);

void half_close(struct link *link, enum side side);
void expect_end(int fd, enum side side, const char *cause);   /* next, with no byte before it */
void expect_reset(int fd, enum side side, const char *cause); /* after any bytes */
void close_link(struct link *link);                           /* in the orderly way */
void close_link_from(struct link *link, enum side first);

/* Fills the upstream's queue, so that a connect to it stays pending, and empties it again. */
bool can_block_upstream(void); /* if not, block_upstream skips the part */
void block_upstream(void);
void unblock_upstream(void);

#endif
