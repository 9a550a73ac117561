/* Fetches all the URLs once, on the loop, and calls back when they are done. */
#ifndef BATCH_H
#define BATCH_H

#include "ioloop.h"
#include "loop_fetch.h"
#include "options.h"
#include "roster.h"

struct batch {
    /* The caller sets these five, and leaves the rest zero. */
    struct ioloop *loop;
    const struct options *options;
    size_t parallel_max;
    ioloop_callback *done;
    void *arg;

    enum status status; /* the exit code, once it is over */

    struct roster *roster;
    struct fetch *fetches; /* one for each of the roster's seats */
    size_t seats;
    bool
        busy; /* a call further up the stack will see to whatever a finished fetch makes possible */
};

/* `done` is called once, with all output flushed, which may be before this returns. Until then the
 * batch must not move. After that it may be started again. */
void batch_start(struct batch *batch);

bool batch_is_running(const struct batch *batch);

/* Prints what has arrived and ends the batch, if it is running, without calling `done`. */
void batch_cancel(struct batch *batch);

#endif
