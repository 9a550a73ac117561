/* The lines of --log. */
#ifndef ROUND_LOG_H
#define ROUND_LOG_H

#include "printout.h"

/* The log of one round. Set `round`, and leave the rest zero. */
struct round_log {
    long round;
    enum status status;  /* the exit code: that of the first URL, in argument order, that failed */
    size_t failed_index; /* that URL */
};

/* Adds a line: time, round, status, bytes, milliseconds, URL and cause, with tabs between. A URL
 * that we interrupted gets none, because its server did nothing wrong. */
void round_log_add(struct round_log *log, struct printout *printout, const struct outcome *outcome);

#endif
