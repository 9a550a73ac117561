/* Runs nginx on loopback, as a server that this project did not write. */
#ifndef HARNESS_NGINX_H
#define HARNESS_NGINX_H

#include "listening.h"

/* Its full name, or NULL if it is not installed. */
const char *nginx_find(void);

/* Starts it with room for this many connections, or skips the test if it is not installed. It
 * answers "Hello, world!\n" at /, and serves the files of the temporary folder. One whose name ends
 * in .shtml is sent in chunks. It stops when the test exits, or at process_stop. */
struct served nginx_start(int connections);

#endif
