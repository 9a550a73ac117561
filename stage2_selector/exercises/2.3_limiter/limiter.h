/* Holds URLs back, so that no host has too many in flight. */
#ifndef EXERCISE_LIMITER_H
#define EXERCISE_LIMITER_H

#include "url.h"

/* Begins to fetch. Someone will call limiter_done for this URL, now or later. */
typedef void limiter_start(const struct url *url);

struct limiter;

/* `per_host` is 1 or more. Returns NULL if memory is short. */
struct limiter *limiter_new(size_t per_host, limiter_start *start);

/* Starts the URL now or later. It is not copied, and lasts as long as the limiter does. Returns 0,
 * or -1 if memory is short. */
int limiter_add(struct limiter *limiter, const struct url *url);

/* Says that a URL which was started is over. */
void limiter_done(struct limiter *limiter, const struct url *url);

/* Frees everything, even if URLs are waiting or in flight. It is never called from `start`. */
void limiter_free(struct limiter *limiter);

#endif
