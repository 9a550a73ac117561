/* Joins one URL to the response parser, and the parser to the output. */
#include "transfer.h"

#include "clock.h"

#include <errno.h>

bool transfer_has_failed(const struct transfer *transfer) {
    return transfer->outcome.failure.status != STATUS_OK;
}

void transfer_record(struct transfer *transfer, struct failure failure) {
    if (!transfer_has_failed(transfer))
        transfer->outcome.failure = failure;
}

static void deliver(enum response_part part, const char *bytes, size_t size, void *arg) {
    struct transfer *transfer = arg;
    const struct options *options = transfer->options;
    if (part == RESPONSE_BODY)
        transfer->outcome.body_size += size;
    if (options->summary || (part == RESPONSE_HEAD && !options->include) ||
        transfer_has_failed(transfer))
        return;
    if (!output_write(transfer->output, transfer->index, bytes, size))
        transfer_record(transfer,
                        (struct failure){STATUS_OUTPUT, "cannot write the spool file", errno});
}

bool transfer_begin(struct transfer *transfer, const struct options *options, struct output *output,
                    size_t index) {
    int64_t now = ioloop_clock();
    *transfer = (struct transfer){
        .deadline = options->max_time > 0 ? clock_after(now, options->max_time) : NEVER,
        .index = index,
        .options = options,
        .output = output,
        .started = now,
    };
    response_init(&transfer->response, deliver, transfer);
    transfer_record(transfer, url_parse(&transfer->url, options->urls.items[index]));
    return !transfer_has_failed(transfer);
}

bool transfer_receive(struct transfer *transfer, const char *bytes, size_t size) {
    bool more = size > 0 && response_feed(&transfer->response, bytes, size);
    if (size == 0)
        response_close(&transfer->response);
    transfer_record(transfer, transfer->response.failure);
    output_flush(transfer->output); /* so that a slow body is seen as it comes */
    return more && !transfer_has_failed(transfer) && !output_is_broken(transfer->output);
}

static const char *describe(enum status status) {
    switch (status) {
    case STATUS_LOOKUP:
        return "host lookup failed";
    case STATUS_CONNECT:
        return "cannot connect";
    case STATUS_SEND:
        return "cannot send the request";
    case STATUS_RECEIVE:
        return "cannot receive the reply";
    case STATUS_TIMED_OUT:
        return "timed out";
    default:
        return "interrupted";
    }
}

void transfer_fail(struct transfer *transfer, enum status status, int error) {
    if (error == ENOMEM)
        transfer_record(transfer, (struct failure){STATUS_NO_MEMORY, "out of memory", 0});
    else
        transfer_record(transfer, (struct failure){status, describe(status), error});
}

void transfer_discard(struct transfer *transfer) {
    response_free(&transfer->response);
    url_free(&transfer->url);
}

void transfer_end(struct transfer *transfer) {
    transfer->outcome.code = transfer->response.code;
    transfer->outcome.elapsed = ioloop_clock() - transfer->started;
    output_finish(transfer->output, transfer->index, transfer->outcome);
    transfer_discard(transfer);
}
