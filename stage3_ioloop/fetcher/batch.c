/* What is left of stage 2's main, now that the loop does the waiting and keeps the deadlines:
 * whenever a fetch ends, start another. */
#include "batch.h"

#include <stdlib.h>

static void advance(struct batch *batch);

void batch_start(struct batch *batch) {
    batch->seats = roster_seats(batch->options, batch->parallel_max);
    batch->fetches = calloc(batch->seats, sizeof *batch->fetches);
    batch->roster = batch->fetches ? roster_open(batch->options, batch->seats) : NULL;
    if (batch->roster) {
        advance(batch);
        return;
    }
    free(batch->fetches);
    batch->status = options_out_of_memory(batch->options);
    batch->done(batch->arg);
}

static void fetched(struct transfer *transfer, void *arg) {
    struct batch *batch = arg;
    roster_finish(batch->roster, transfer);
    /* A fetch that fails at once gets here from inside `advance`. Calling that again would go one
     * level deeper for each such URL, and end the batch under the outer call's feet. */
    if (!batch->busy)
        advance(batch);
}

static void advance(struct batch *batch) {
    batch->busy = true;
    size_t seat;
    for (struct transfer *transfer; (transfer = roster_next(batch->roster, &seat));) {
        batch->fetches[seat] = (struct fetch){
            .loop = batch->loop, .transfer = transfer, .done = fetched, .arg = batch};
        fetch_get(&batch->fetches[seat]);
    }
    batch->busy = false;
    if (roster_is_finished(batch->roster)) {
        batch_cancel(batch); /* some are still in flight only if the output has failed */
        batch->done(batch->arg);
    }
}

bool batch_is_running(const struct batch *batch) {
    return batch->roster != NULL;
}

void batch_cancel(struct batch *batch) {
    if (!batch_is_running(batch))
        return;
    batch->busy = true;
    for (size_t i = 0; i < batch->seats; i++) {
        if (batch->fetches[i].transfer)
            fetch_fail(&batch->fetches[i], STATUS_INTERRUPTED, 0);
    }
    batch->status = roster_close(batch->roster);
    batch->roster = NULL;
    free(batch->fetches);
}
