/* Stage 3: the same fetcher on a general event loop. main gives the loop its first work and starts
 * it, and from then on everything happens in callbacks. */
#include "ioloop.h"
#include "loop_fetch.h"
#include "options.h"
#include "scheduler.h"
#include "signals.h"

#include <errno.h>
#include <string.h>

static void stop_loop(void *loop) {
    ioloop_stop(loop);
}

static void run(struct ioloop *loop, struct scheduler *scheduler, struct options *options) {
    scheduler->done = stop_loop;
    scheduler->arg = loop;
    scheduler_start(scheduler);
    if (ioloop_start(loop) < 0)
        options_refuse(options, "the loop failed", strerror(errno));
    loop_driver_shutdown(scheduler); /* URLs are still in flight if Ctrl-C stopped the loop */
    if (options->status == STATUS_OK)
        options->status = scheduler->result.status;
}

int main(int argc, char **argv) {
    struct scheduler scheduler = {.driver = &loop_driver};
    struct options options;
    options_init(&options, "Fetch the URLs all at once on an event loop, and print the bodies.",
                 "--summary -m 2 http://localhost:8000/a http://localhost:8000/b");
    scheduler_add_option(&scheduler, &options);
    transfer_catch_stop_signals(); /* Ctrl-Z; signals_open_loop catches Ctrl-C */

    struct ioloop *loop = NULL;
    if (options_read(&options, argc, argv)) {
        loop = signals_open_loop();
        if (loop)
            run(loop, &scheduler, &options);
        else
            options_refuse(&options, "cannot make the loop", ioloop_explain(errno));
    }
    options_free(&options);
    signals_close_loop(loop);
    return (int)options.status;
}
