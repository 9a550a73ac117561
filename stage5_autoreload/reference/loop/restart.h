/* Prepares for execv, by flushing output and returning to the start folder, and calls it. */
#ifndef IOLOOP_RESTART_H
#define IOLOOP_RESTART_H

#include "ioloop.h"

/* Starts the program again in this process. Returns -1 with errno set if that failed, or 0 if the
 * loop was told to stop first. Either way, the program is as it was. */
int ioloop_restart(struct ioloop *loop, char **argv);

#endif
