/* Time, and waiting for something without waiting for ever. A watchdog is no measurement: it is so
 * long that only a hang reaches it. HARNESS_TIME_SCALE=3 makes every one three times as long. */
#ifndef HARNESS_WATCHDOG_H
#define HARNESS_WATCHDOG_H

#include <pthread.h>
#include <stdbool.h>

#define WATCHDOG_SECONDS 15.0

/* Seconds on the monotonic clock. */
double seconds_now(void);

/* Sleeps, unscaled. For the test's main thread: after a Ctrl-C it ends the test. */
void sleep_seconds(double seconds);

/* `seconds` times HARNESS_TIME_SCALE, which is 1 by default and 10 under Valgrind. */
double scaled(double seconds);

/* Sleeps for a moment, or fails the test if `deadline` has passed. */
void watchdog_tick(double deadline, const char *expected, const char *cause);
bool watchdog_has_fired(void); /* for a function that runs at exit */

/* Looks at `condition` until it holds: WAIT_UNTIL(file_exists(path), "the file to appear", NULL) */
#define WAIT_UNTIL(condition, expected, cause)                                                     \
    for (double give_up_at = seconds_now() + scaled(WATCHDOG_SECONDS); !(condition);)              \
    watchdog_tick(give_up_at, expected, cause)

/* Calls `clean_up` when this process exits, and makes the first SIGINT, SIGTERM or SIGHUP an exit
 * at the next wait. A forked child does not inherit the duty. */
void clean_up_at_exit(void (*clean_up)(void));

/* Starts a thread with every signal blocked, so that those go to the main thread. Its stack is only
 * 256 KiB, since a server may have thousands of threads. The caller joins or detaches it. */
pthread_t helper_thread_start(void *(*function)(void *arg), void *arg);

#endif
