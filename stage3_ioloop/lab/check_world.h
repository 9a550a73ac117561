/* The world in which the check runs a learner's loop. The clock is fake, and a wait takes no time.
 * So a loop that would sleep for ever, or spin, is reported at once. */
#ifndef CHECK_WORLD_H
#define CHECK_WORLD_H

#include "clock.h"
#include "fake_clock.h"
#include "ioloop.h"
#include "part.h"

#include <pthread.h>

#define START (1000 * SECOND) /* the clock's first reading */
#define DAY (86400 * SECOND)

extern struct ioloop *loop;

void open_world(void);
void close_world(void); /* closes the loop, and looks for descriptors that are left open */

/* Starts the loop. If it goes to sleep with nothing to wake it, this notes "(sleeps)" and
 * stops it. */
void run(void);

/* Calls of the loop that must succeed. A timeout's deadline is counted from START. */
void add(ioloop_callback *callback, const void *arg);
ioloop_timeout add_at(int64_t since_start, ioloop_callback *callback, const void *arg);
void add_reader(int fd, ioloop_handler *handler, const void *arg);

void expect_error(const char *call, long long result, int error, const char *cause);

/* Callbacks. The second notes "TEXT@MILLISECONDS since START". */
void note_and_stop(void *text);
void note_with_time(void *text);

/* What a part can change. Each of the `once` hooks is forgotten when it is called. */
extern struct world {
    void (*once_before_wait)(void), (*once_before_read)(void), (*once_after_read)(void);
    void (*before_each_wait)(void);
    int (*sleep)(struct selector *selector); /* stands for a wait that has no end */
    int wait_error;                          /* the next wait fails with this */
    int64_t longest_wait;                    /* a longer one ends early */
    int sleeps;                              /* counts the waits in which time passed */
    bool hides_sleep;                        /* "(sleeps)" is not noted */
    bool is_out_of_memory;
} world;

/* The same, for one thread. */
extern _Thread_local struct this_thread {
    void (*before_write)(void), (*after_write)(void);
    bool is_in_signal_handler;
} this_thread;

/* The learner's blocks that are not yet freed, and the size of the largest ever asked for. */
long blocks_in_use(void);
size_t largest_block(void);

/* lab.cmake sends the learner's calls here. */
void *check_malloc(size_t size);
void *check_calloc(size_t count, size_t size);
void *check_realloc(void *block, size_t size);
void check_free(void *block);
ssize_t check_read(int fd, void *bytes, size_t size);
ssize_t check_recv(int fd, void *bytes, size_t size, int flags);
ssize_t check_write(int fd, const void *bytes, size_t size);
ssize_t check_send(int fd, const void *bytes, size_t size, int flags);
int check_pthread_mutex_lock(pthread_mutex_t *lock);

#endif
