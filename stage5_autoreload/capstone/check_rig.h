/* What the capstone's parts are made of. The check starts the relay, moves its clock, and plays
 * both the clients and the upstream. `cause` is the likely cause that a failure shows. */
#ifndef CAPSTONE_CHECK_RIG_H
#define CAPSTONE_CHECK_RIG_H

#include "check_probe.h"
#include "part.h"

#define SETTINGS "my settings.txt"

enum { KIB = 1024, MIB = 1024 * KIB, DAY_MS = 86400000 };

/* A time limit that starts again after MOST_MS ends later than the task allows. */
enum { LIMIT_MS = 8300, MOST_MS = LIMIT_MS / 4 * 3 };

#define NOT_SERVED "the listener has no handler, or the relay waits for a byte before it connects"
#define NOT_COPIED "one direction is not watched, or a call blocks the loop"

enum side { CLIENT, UPSTREAM };

/* ---- The relay ---- */

struct times {
    int idle_ms, stats_ms, drain_ms;
};

/* What is unusual about a start. */
struct setup {
    const char *program, *const *args, *backend;
    long max_descriptors;
    bool has_sigpipe; /* elsewhere it is ignored, so that only step 5 charges for that death */
    struct faults faults;
};

#define NO_TIMES ((struct times){0})
#define EACH_SECOND ((struct times){.stats_ms = 1000, .drain_ms = DAY_MS})
#define PLAINLY ((struct setup){0})
#define SHORT_MOVES ((struct setup){.faults.short_moves = true})

extern struct rig {
    struct process *relay;
    struct probe *probe;
    int upstream;         /* the listening socket at which the relay is expected to connect */
    long descriptors;     /* how many the relay had open at its start */
    int wakes_per_second; /* the most that it may make with nothing to do */
    bool holds_clock;     /* only pass_time moves the relay's clock; false after a start */
    bool is_about_bytes;  /* to lose a byte in this part costs the whole step */
    bool stops_cleanly;   /* end_relay is expect_clean_stop, and not a kill */
} rig;

int new_upstream(void);
const char *settings_text(int upstream_port, struct times times);
void save_settings(const char *text); /* in one step, by a rename */

void spawn_relay(struct setup setup);                     /* on the settings as they are */
void launch_relay(struct setup setup);                    /* and waits until it sleeps */
void start_relay(struct times times, struct setup setup); /* the same, with a new upstream */
void start_with_held_clock(struct times times);
void with_few_descriptors(void (*test)(struct setup limited));
void inject(struct faults faults);

/* These three also judge the rules that hold in every step. `stats` is the last line, or NULL. */
void end_relay(void); /* which must still be running */
void expect_clean_stop(int signal, const char *stats, const char *cause);
void expect_common_rules(void);

/* ---- Time ---- */

/* A wait for an event fails after five real seconds. Unless the clock is held, up to five seconds
 * pass for the relay too. */
struct patience {
    double real_limit;
    int ms_left;
};

#define AWAIT(condition, expected, cause)                                                          \
    for (struct patience awaiting = new_patience(); !(condition);)                                 \
    keep_waiting(&awaiting, expected, cause)
struct patience new_patience(void);
void keep_waiting(struct patience *patience, const char *expected, const char *cause);

int relay_ms(void);     /* the relay's clock, from its first start */
void pass_time(int ms); /* and waits until the relay sleeps again */
void leap_time(int ms); /* in one jump, so a relay that counts ticks may be late after it */

/* Waits until the relay sleeps. Unless the clock is held, it must sleep for a second. */
void await_sleep(const char *cause);

int allowed_lateness(int limit_ms);
void expect_not_aborted(int fd, const char *cause);
void expect_abort_in_time(int fd, enum side side, int since, int limit_ms);

/* ---- Output and descriptors; wrong wording and a leak are slips ---- */

const char *stats_line(long long open, long long total, long long up, long long down);
struct args printed_stats(void); /* each as stats_line would write it */
void await_stats(const char *line, const char *cause);
int count_lines(const char *line);
int count_errors(void);
void expect_all_closed(const char *cause);

/* ---- Connections ---- */

/* The two sockets that the check has for one connection. Each sends bytes of its own. */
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
void open_links(struct link *links, size_t count); /* and sends 10 bytes up and 20 down each */
void lose_upstream(void);                          /* and has one connect fail */
void expect_served_or_reset(int *clients, size_t count, const char *cause);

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

/* ---- The parts for steps 2 to 9 ---- */

typedef void part_function(void);
part_function both_ways, many, slow_connect, only_the_loop;
part_function short_sends, back_pressure, flat_memory;
part_function half_closes, end_comes_last, early_end, closes;
part_function refused, resets, peer_has_gone, failed_calls, no_descriptors, back_ends;
part_function idle, idle_states, busy;
part_function stats, stats_beat, large_counts;
part_function stops, stops_when_busy, frees;
part_function reloads, drains, drains_when_full, drain_limit, called_off, bad_edit,
    stops_while_draining, new_program;

#endif
