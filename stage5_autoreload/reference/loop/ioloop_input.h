/* Reads lines from a descriptor without holding up the loop. It is meant for standard input, which
 * may be a terminal, a pipe, a socket, a file or /dev/null. It changes none of the descriptor's
 * flags, so other programs that share it are not disturbed.
 *
 * If the descriptor stays open across a reload, each line still arrives whole and once: the next
 * run's ioloop_input_new goes on from the same byte. That uses an environment variable.
 *
 * These calls are for the loop's thread. Nothing else, stdio included, may read the descriptor. */
#ifndef IOLOOP_INPUT_H
#define IOLOOP_INPUT_H

#include "ioloop.h"

IOLOOP_BEGIN_PUBLIC

struct ioloop_input;

enum { IOLOOP_LINE_MAX = 65536 }; /* bytes in a line, with its ending */

/* `line` has no "\n" or "\r\n" at its end, and lasts until the call returns. The last call has a
 * NULL `line`. errno is then 0 at the end of the input, EMSGSIZE for a line that is too long,
 * EILSEQ for one with a NUL byte in it, or the error of a failed read. */
typedef void ioloop_line_callback(const char *line, void *arg);

/* Has `callback` called for each line. Returns NULL with errno set as by ioloop_add_handler:
 * EBADF if standard input is closed, for example. */
struct ioloop_input *ioloop_input_new(struct ioloop *loop, int fd, ioloop_line_callback *callback,
                                      void *arg);

/* There will be no more calls, and what was read ahead is dropped. It does not close the
 * descriptor. Call it before the loop is closed, from the callback if you like. NULL is allowed. */
void ioloop_input_free(struct ioloop_input *input);

IOLOOP_END_PUBLIC

#endif
