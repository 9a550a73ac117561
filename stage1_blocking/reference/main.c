/* Stage 1: fetch the URLs one after another. While one is slow, the rest wait. */
#include "blocking_fetch.h"
#include "options.h"
#include "printout.h"
#include "transfer.h"

#include <stdlib.h>

struct run {
    struct printout *printout;
    struct run_result result;
};

static void add_bytes(struct transfer *transfer, const char *bytes, size_t size) {
    struct run *run = transfer->arg;
    printout_add(run->printout, transfer->outcome.index, bytes, size);
}

static void flush(struct transfer *transfer) {
    struct run *run = transfer->arg;
    printout_write(run->printout, &run->result);
    if (run->result.output_failed)
        transfer_fail(transfer, STATUS_INTERRUPTED, 0);
}

static enum status fetch_all(const struct options *options) {
    static const struct transfer_owner owner = {.add_bytes = add_bytes, .flush = flush};
    struct run run = {.printout = printout_new(options)};
    if (!run.printout)
        return options_out_of_memory(options);
    for (size_t i = 0; i < options->urls.count && !run.result.output_failed; i++) {
        struct transfer transfer;
        if (transfer_begin(&transfer, options, i, &owner, &run))
            fetch(&transfer);
        transfer_end(&transfer);
        printout_report(run.printout, &transfer.outcome);
        printout_write(run.printout, &run.result);
    }
    free(run.printout);
    return run.result.status;
}

int main(int argc, char **argv) {
    struct options options;
    options_init(&options, "Fetch each URL in turn over a blocking socket, and print the bodies.",
                 "--summary http://127.0.0.1:8000/a http://127.0.0.1:8000/b");
    transfer_catch_stop_signals();
    enum status status = options_read(&options, argc, argv) ? fetch_all(&options) : options.status;
    options_free(&options);
    return (int)status;
}
