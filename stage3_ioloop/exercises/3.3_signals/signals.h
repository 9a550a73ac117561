/* Signals as callbacks. These calls are for the loop's thread, and a callback may make them. */
#ifndef EXERCISE_SIGNALS_H
#define EXERCISE_SIGNALS_H

#include "ioloop.h"
#include "thread_stubs.h" /* lets the check make calls fail */

enum { SIGNALS_MAX = 65 }; /* every signal's number is below this */

/* From now on, `callback` runs on the loop whenever this signal has come. You may assume that
 * no number is added twice before signals_close, and that the loop is always the same.
 * Returns 0, or -1 with errno set if `pipe` or `sigaction` fails. Other signals go on working,
 * and the call may be tried again. */
int signals_add(struct ioloop *loop, int number, ioloop_callback *callback, void *arg);

/* Gives every signal back the whole action that it had before signals_add, and leaves nothing open
 * or on the loop. A signal whose callback has not begun is forgotten. After it, signals_add may be
 * used again. If no signal has been added, it does nothing. */
void signals_close(void);

#endif
