/* Holds URLs back, so that no host has too many in flight. */
#ifndef EXERCISE_LIMITER_H
#define EXERCISE_LIMITER_H

#include "url.h"

#include <stdlib.h>

/* Begins to fetch. Someone will call limiter_done for this URL, now or later. */
typedef void limiter_start(const struct url *url);

struct limiter;

/* `per_host` is 1 or more. Returns NULL if memory is short. */
struct limiter *limiter_new(size_t per_host, limiter_start *start);

/* Starts the URL now or later. It is not copied, and lasts as long as the limiter does. Returns 0,
 * or -1 if memory is short: the URL is then never started, and the limiter still works. */
int limiter_add(struct limiter *limiter, const struct url *url);

/* Says that a URL which was started is over. */
void limiter_done(struct limiter *limiter, const struct url *url);

/* Frees everything, even if URLs are waiting or in flight, and starts nothing. It is never called
 * from `start`. */
void limiter_free(struct limiter *limiter);

/* The check's stubs. They are the real calls, but can be made to fail. */
#define malloc stub_malloc
#define calloc stub_calloc
#define realloc stub_realloc
void *malloc(size_t size);
void *calloc(size_t count, size_t size);
void *realloc(void *block, size_t size);

#endif
