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

/* Runs children until one ends in any other way than EXIT_RESTART, and returns its exit code. If
 * the program is missing or half linked at a restart, it waits for the next build. Signals that end
 * a process are passed on to the child, and when the child has ended this process dies by them too.
 * `listener` is closed either way. */
int supervise(struct cli *cli, char **argv, int listener);

#endif
