/* The beginning and end of a fetcher's life on the loop, Ctrl-C included. For the main thread. */
#ifndef PROGRAM_H
#define PROGRAM_H

#include "ioloop.h"
#include "options.h"

/* Returns the loop, which SIGINT and SIGTERM will now stop. On failure, prints why, sets
 * options->status and returns NULL. */
struct ioloop *program_open(struct options *options);

/* Runs the loop until it is stopped. On failure, prints why and sets options->status. */
void program_run(struct ioloop *loop, struct options *options);

/* Closes the loop, if there is one, and frees the options. If a signal stopped the loop, the
 * process then dies by it. Otherwise returns the exit code: options->status if that is set, else
 * `status`. */
int program_close(struct ioloop *loop, struct options *options, enum status status);

#endif
