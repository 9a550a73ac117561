/* Makes Ctrl-C (SIGINT) and SIGTERM stop the loop, so that a program can finish tidily. The
 * fetchers and the examples both use it. For the main thread. */
#ifndef STOP_SIGNALS_H
#define STOP_SIGNALS_H

#include "ioloop.h"

#include <pthread.h>

/* Returns ioloop_instance(), which those signals will now stop, or NULL with errno set. If, after
 * such a signal, standard output or error stays full and does not move for a second, the process
 * says so and dies. That uses SIGALRM. */
struct ioloop *signals_open_loop(void);

/* Closes the loop, which may be NULL. If a signal stopped it, the process then dies by that signal.
 */
void signals_close_loop(struct ioloop *loop);

/* pthread_create, for a thread that leaves all signals to the main thread. Returns 0 or an errno
 * value. */
int signals_start_thread(pthread_t *thread, void *(*body)(void *arg), void *arg);

/* Whether that SIGALRM may interrupt the calling thread. The thread that writes must allow it. */
void signals_allow_alarm(bool wanted);

#endif
