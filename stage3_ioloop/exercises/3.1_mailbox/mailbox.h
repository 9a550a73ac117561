/* Letters from any thread to the loop's. There is one mailbox. */
#ifndef EXERCISE_MAILBOX_H
#define EXERCISE_MAILBOX_H

#include "ioloop.h"

#include <unistd.h>

enum { LETTERS_MAX = 64 }; /* no more than this are ever waiting */

/* `deliver` is called on the loop's thread, once for each letter, in order. It may post. */
int mailbox_open(struct ioloop *loop, void (*deliver)(int letter));
void mailbox_post(int letter); /* from any thread */
void mailbox_close(void);

/* The real calls, with the check looking on. */
#define read watched_read
#define write watched_write
ssize_t read(int fd, void *bytes, size_t size);
ssize_t write(int fd, const void *bytes, size_t size);

#endif
