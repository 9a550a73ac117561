/* Passes a URL's reply to the parser, and the parser's output to the transfer's owner. */
#include "transfer.h"

#include "clock.h"

#include <errno.h>

/* The parser calls this with each piece of the head and of the body. */
static void on_parsed(enum response_part part, const char *bytes, size_t size, void *arg) {
    struct transfer *transfer = arg;
    const struct options *options = transfer->options;
    if (part == RESPONSE_BODY)
        transfer->outcome.body_size += size;
    bool wanted = !options->summary && (part == RESPONSE_BODY || options->include);
    if (wanted && transfer->owner->add_bytes && !transfer_has_failed(transfer))
        transfer->owner->add_bytes(transfer, bytes, size);
}

bool transfer_begin(struct transfer *transfer, const struct options *options, size_t index,
                    const struct transfer_owner *owner, void *arg) {
    *transfer = (struct transfer){
        .outcome.index = index,
        .arg = arg,
        .options = options,
        .owner = owner,
        .started = transfer_clock(),
        .progress_at = ioloop_clock(),
    };
    response_init(&transfer->response, on_parsed, transfer);
    transfer_record(transfer, url_parse(&transfer->url, options->urls.items[index]));
    return !transfer_has_failed(transfer);
}

void transfer_count_sent(struct transfer *transfer, size_t size) {
    transfer->sent += size;
    transfer_note_progress(transfer);
}

bool transfer_receive(struct transfer *transfer, const char *bytes, size_t size) {
    transfer->received += size;
    transfer_note_progress(transfer);
    bool more = size > 0 && response_feed(&transfer->response, bytes, size);
    if (size == 0)
        response_close(&transfer->response);
    transfer_record(transfer, transfer->response.failure);
    if (transfer->owner->flush)
        transfer->owner->flush(transfer); /* so that a slow body is seen as it comes */
    return more && !transfer_has_failed(transfer);
}

void transfer_end(struct transfer *transfer) {
    transfer->outcome.code = transfer->response.code;
    transfer->outcome.elapsed = transfer_time_used(transfer);
    transfer->outcome.ended_at = ioloop_clock();
    response_free(&transfer->response);
    url_free(&transfer->url);
    if (transfer->owner->ended)
        transfer->owner->ended(transfer);
}

/* ---- Failing ---- */

bool transfer_has_failed(const struct transfer *transfer) {
    return transfer->outcome.failure.status != STATUS_OK;
}

void transfer_record(struct transfer *transfer, struct failure failure) {
    if (!transfer_has_failed(transfer))
        transfer->outcome.failure = failure;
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
    if (transfer->response.state == RESPONSE_OVER)
        return;
    if (error == ENOMEM)
        transfer_record(transfer, (struct failure){STATUS_NO_MEMORY, "out of memory", 0});
    else
        transfer_record(transfer, (struct failure){status, describe(status), error});
}
