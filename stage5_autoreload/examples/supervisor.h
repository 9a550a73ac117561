/* The parent's half of supervised_server: it runs this same program as a child, again and again. */
#ifndef SUPERVISOR_H
#define SUPERVISOR_H

#include "cli.h"

#include <sys/types.h>

enum { EXIT_RESTART = 3 }; /* how a child asks to be started again */

/* What a child is told. */
struct orders {
    pid_t supervisor;
    int listener;
    bool is_restart;
};

/* Returns true in a child, with its orders, and false in a process that a user started. */
bool supervisor_orders(struct orders *orders);

/* Runs children until one ends in any other way than EXIT_RESTART, and returns its exit code. In a
 * child, argv[0] is the path of the program. Signals that end a process are passed on to the child,
 * and when it has gone this process dies by them too. `listener` is closed either way. */
int supervise(struct cli *cli, char **argv, int listener);

#endif
