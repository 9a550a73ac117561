/* Letters from any thread to the loop's. There is one mailbox. */
#ifndef EXERCISE_MAILBOX_H
#define EXERCISE_MAILBOX_H

#include "ioloop.h"
#include "thread_stubs.h" /* lets the check make calls fail */

enum { LETTERS_MAX = 64 }; /* no more than this are ever waiting */

/* `deliver` is called by the loop, once for each letter, in the order of posting. It may post.
 * Returns 0, or -1 if `pipe` or ioloop_add_handler fails. It need not close the pipe then. */
int mailbox_open(struct ioloop *loop, void (*deliver)(int letter));

/* A letter is any int. Any thread may post, and several may at once. */
void mailbox_post(int letter);

/* Called when no letter is waiting. It leaves nothing open or on the loop, and the mailbox may
 * then be opened again. */
void mailbox_close(void);

#endif
