/* Prints the state of the real loop and selector, read from their own structures. Of the observer's
 * record of a piece of work, only the id is used. */
#ifndef REAL_STATE_H
#define REAL_STATE_H

#include <stdbool.h>
#include <stdio.h>

struct ioloop;
struct selector;

/* A list of callbacks that is being run keeps those that have run. `has_run` tells which they are,
 * given a callback's `arg`. */
void print_real_loop(FILE *out, struct ioloop *loop, bool (*has_run)(const void *arg));
void print_real_selector(FILE *out, const struct selector *selector);

#endif
