/* The execv itself, and what is carried across it. Failure is -1 with errno set. */
#ifndef IOLOOP_RESTART_H
#define IOLOOP_RESTART_H

#include "ioloop.h"

/* Leaves the note in the environment by which the next run will know that it is a reload. */
int ioloop_restart_prepare(void);

/* Starts the program again in this process. Returns -1 if that failed, or 0 if the loop was told to
 * stop first. Either way, the program is as it was. */
int ioloop_restart(struct ioloop *loop, char **argv);

/* Forgets the kept descriptors. */
void ioloop_restart_forget(void);

#endif
