/* Signals as callbacks. These calls are for the loop's thread. */
#ifndef EXERCISE_SIGNALS_H
#define EXERCISE_SIGNALS_H

#include "ioloop.h"

enum { SIGNALS_MAX = 65 }; /* every signal's number is below this */

/* From now on, `callback` runs on the loop whenever this signal has come. You may assume that
 * no number is added twice before signals_close, and that the loop is always the same.
 * Returns 0, or -1 with errno set. */
int signals_add(struct ioloop *loop, int number, ioloop_callback *callback, void *arg);

/* Gives every signal back the action that it had before signals_add, and leaves nothing open or on
 * the loop. A signal whose callback has not begun is forgotten. After it, signals_add may be used
 * again. */
void signals_close(void);

/* The real call, with the check looking on. */
#define ioloop_add_callback_named watched_add_callback
int watched_add_callback(struct ioloop *event_loop, ioloop_callback *callback, void *arg,
                         const char *name);

#endif
