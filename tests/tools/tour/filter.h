/* Passes a command's output on to standard output, a line at a time, and changes it on the way. */
#ifndef TOUR_FILTER_H
#define TOUR_FILTER_H

#include "kit.h"

#include <pthread.h>

struct filter {
    bool stamps;      /* puts the time at which a line was complete before it, and drops its CR */
    bool hides_heads; /* leaves out each HTTP reply's status line, headers and blank line */

    /* Private. */
    double started;
    int pipe_ends[2];
    pthread_t thread;
    bool is_in_head, has_failed;
};

/* Points the command's output at the filter. `started` is the zero of the stamps. */
void filter_start(struct filter *filter, struct command *command, double started);

/* Call it when the command has ended. Returns false if the output could not be written. */
bool filter_finish(struct filter *filter);

#endif
