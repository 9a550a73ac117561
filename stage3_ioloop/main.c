/* Stage 3: the same fetcher on a general event loop. main gives the loop its first work and starts
 * it, and from then on everything happens in callbacks. */
#include "batch.h"
#include "ioloop.h"
#include "options.h"
#include "program.h"

static void stop_loop(void *loop) {
    ioloop_stop(loop);
}

int main(int argc, char **argv) {
    struct options options;
    struct batch batch = {.options = &options, .done = stop_loop};
    options_init(&options, "Fetch the URLs all at once on an event loop, and print the bodies.",
                 "--summary -m 2 http://localhost:8000/a http://localhost:8000/b");
    roster_add_option(&options, &batch.parallel_max);

    struct ioloop *loop = options_read(&options, argc, argv) ? program_open(&options) : NULL;
    if (loop) {
        batch.loop = loop;
        batch.arg = loop;
        batch_start(&batch);
        program_run(loop, &options);
        batch_cancel(&batch); /* it is still running if Ctrl-C stopped the loop */
    }
    return program_close(loop, &options, batch.status);
}
