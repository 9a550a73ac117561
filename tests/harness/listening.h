/* Waiting for a server that has just been started to take its port. */
#ifndef HARNESS_LISTENING_H
#define HARNESS_LISTENING_H

#include "process.h"

struct served {
    struct process *process;
    int port; /* on 127.0.0.1 */
};

/* Starts one of our servers, and waits for its first line of output, which must be
 * "listening on http://127.0.0.1:PORT/". */
struct served start_listening(struct command command);

/* Waits until it has printed that line this many times. It prints it again after each reload. */
void await_listening(struct served server, int times);

/* For a server that cannot pick a free port. Starts `command_for(port, arg)` on a free one, and
 * waits until standard error holds `ready`, which it must print only once the port is its own.
 * Another test may take the port first, so there are a few attempts. If the server ends each time,
 * the last process is returned, with port 0. */
struct served start_on_free_port(struct command (*command_for)(int port, const void *arg),
                                 const void *arg, const char *ready);

#endif
