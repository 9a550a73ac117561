/* Decides which URL starts next. There is a fixed number of seats, and each URL in flight has one.
 * A URL that finds no descriptor or thread to spare gives its seat up and waits for another. */
#ifndef ROSTER_H
#define ROSTER_H

#include "options.h"
#include "transfer.h"

#include <stdbool.h>

struct roster;

/* Adds --parallel-max, and sets it to its default. */
void roster_add_option(struct options *options, size_t *parallel_max);

/* How many seats these URLs can use. */
size_t roster_seats(const struct options *options, size_t parallel_max);

/* Opens the output too. `options` must outlive the roster. Returns NULL if memory is short. */
struct roster *roster_open(const struct options *options, size_t seats);

/* Begins the next URL and says which seat it has, or returns NULL if none may start now. Bad URLs
 * are reported along the way. The transfer is lent until roster_finish. */
struct transfer *roster_next(struct roster *roster, size_t *seat);
void roster_finish(struct roster *roster, struct transfer *transfer);

/* Whether nothing is left worth waiting for: every URL is done, or the output has failed. */
bool roster_is_finished(const struct roster *roster);

/* Frees the roster, once every transfer is finished, and returns the exit code. */
enum status roster_close(struct roster *roster);

#endif
