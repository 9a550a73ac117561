/* Makes Ctrl-C (SIGINT) and SIGTERM stop the loop, so that a program can finish tidily. The
 * fetchers and the examples both use it. For the main thread. */
#ifndef STOP_SIGNALS_H
#define STOP_SIGNALS_H

#include "ioloop.h"

#include <pthread.h>

/* Returns ioloop_instance(), which those signals will now stop, or NULL with errno set. If standard
 * output or error is still full a second after such a signal, the process dies at once. That uses
 * SIGALRM. */
struct ioloop *signals_open_loop(void);

/* Closes the loop, which may be NULL. If a signal stopped it, the process then dies by that signal.
 */
void signals_close_loop(struct ioloop *loop);

/* pthread_create, for a thread that leaves all signals to the main thread. Returns 0 or an errno
 * value. */
int signals_start_thread(pthread_t *thread, void *(*body)(void *arg), void *arg);

#endif
