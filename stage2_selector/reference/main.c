/* Stage 2: fetch the URLs all at once, on one thread. The loop in `run` is a first event loop,
 * written by hand for this one program. */
#include "clock.h"
#include "options.h"
#include "scheduler.h"
#include "selector.h"
#include "selector_fetch.h"

#include <errno.h>
#include <string.h>

/* The selector knows nothing of deadlines, so every turn looks through all the fetches twice: here
 * to find the nearest deadline, and in finish_overdue to find those that have passed. */
static int64_t time_to_wait(const struct scheduler *scheduler) {
    int64_t nearest = NEVER;
    for (size_t i = 0; i < scheduler->slot_count; i++) {
        const struct transfer *transfer = scheduler_transfer(scheduler, i);
        int64_t left = transfer ? transfer_time_left(transfer) : NEVER;
        if (left < nearest)
            nearest = left;
    }
    return nearest == NEVER ? SELECTOR_FOREVER : nearest;
}

static void finish_overdue(const struct scheduler *scheduler) {
    for (size_t i = 0; i < scheduler->slot_count; i++) {
        struct transfer *transfer = scheduler_transfer(scheduler, i);
        if (transfer && transfer_check_deadline(transfer, ((struct fetch *)transfer->fetch)->fd))
            fetch_finish(transfer);
    }
}

static void run(struct scheduler *scheduler, struct selector *selector, struct options *options) {
    scheduler_start(scheduler);
    while (scheduler_is_running(scheduler)) {
        if (selector_select(selector, time_to_wait(scheduler)) < 0) {
            options_refuse(options, "the wait failed", strerror(errno));
            scheduler_cancel(scheduler);
            return;
        }
        selector_dispatch(selector);
        finish_overdue(scheduler);
    }
    options->status = scheduler->result.status;
}

int main(int argc, char **argv) {
    /* With no start_write, a slow reader blocks every fetch. Their clock stands still meanwhile. */
    static const struct driver driver = {fetch_get, fetch_resume, fetch_finish, NULL};
    struct scheduler scheduler = {.driver = &driver};
    struct options options;
    options_init(&options, "Fetch the URLs all at once through a selector, and print the bodies.",
                 "--summary http://127.0.0.1:8000/a http://127.0.0.1:8000/b");
    scheduler_add_option(&scheduler, &options);
    transfer_catch_stop_signals();

    if (options_read(&options, argc, argv)) {
        struct selector *selector = selector_new();
        scheduler.arg = selector;
        if (selector)
            run(&scheduler, selector, &options);
        else
            options_refuse(&options, "cannot make a selector", selector_explain(errno));
        selector_free(selector);
    }
    options_free(&options);
    return (int)options.status;
}
