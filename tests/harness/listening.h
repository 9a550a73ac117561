/* Starts a server program on loopback, and waits until it has its port. */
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

/* ---- nginx, as a server that this project did not write ---- */

/* Its full name, or NULL if it is not installed. */
const char *nginx_find(void);

/* Starts it with room for this many connections, or skips the test if it is not installed. It
 * answers "Hello, world!\n" at /, and serves the files of the temporary folder. One whose name ends
 * in .shtml is sent in chunks. It stops when the test exits, or at process_stop. */
struct served nginx_start(int connections);

#endif
