/* The world in which the check runs a learner's loop. The clock is fake, and a wait takes no time.
 * So a loop that would sleep for ever, or spin, is reported at once. */
#ifndef CHECK_H
#define CHECK_H

#include "clock.h"
#include "explorer.h"
#include "fake_clock.h"
#include "fault.h"
#include "ioloop.h"
#include "part.h"

#include <pthread.h>

#define START (1000 * SECOND) /* the clock's first reading */
#define DAY (86400 * SECOND)

extern struct ioloop *loop;

void open_world(void);
void close_world(void); /* closes the loop, and looks for descriptors that are left open */
void expect_own_descriptors_closed(int count_before);

/* Starts the loop. If it goes to sleep with nothing to wake it, this notes "(sleeps)" and
 * stops it. */
void run(void);

/* Calls of the loop that must succeed. A timeout's deadline is counted from START. */
void add(ioloop_callback *callback, const void *arg);
ioloop_timeout add_at(int64_t since_start, ioloop_callback *callback, const void *arg);
void add_reader(int fd, ioloop_handler *handler, const void *arg);

static inline void expect_error(const char *call, int result, int error, const char *cause) {
    expect_errno(call, result == -1, error, cause);
    errno = 0;
}

/* Callbacks. The second notes "TEXT@MILLISECONDS since START". */
void note_and_stop(void *text);
void note_with_time(void *text);

/* What a part can change. */
extern struct world {
    void (*once_before_wait)(void); /* it is forgotten when it is called */
    int wait_error;                 /* the next wait fails with this */
    int64_t longest_wait;           /* a longer one ends early */
    int sleeps;                     /* counts the waits in which time passed */
    bool hides_sleep;               /* "(sleeps)" is not noted */
} world;

/* lab.cmake sends the learner's calls here. */
int check_pthread_mutex_lock(pthread_mutex_t *lock);

/* ---- The parts. check.c says what each is about. ---- */

#define GIVEN_CODE "the given code at the end of the file has been changed"
#define CHECK_CALL(call, cause) expect_number("the result of " #call, call, 0, cause)

typedef void part_function(void);

part_function in_order, next_turn, early_stop, closing, no_memory;
part_function handlers, sleeping, fairness, failed_wait;
part_function deadlines, slow_work, uneven_time, extremes, timeout_turns;
part_function removing, new_handles, moving, from_a_timeout, flat_memory, random_timeouts;
part_function shared_queue, no_data_race;
part_function waking, no_lost_wake, many_threads, full_waker, waker_descriptors, close_after_add;
part_function stopped_by_thread, signalled, keeps_errno, no_lost_stop, close_after_stop;

#endif
