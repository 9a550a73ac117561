/* Passes a URL's reply to the parser, and the parser's output to the transfer's owner. It also
 * measures how much time the URL has used. */
#include "transfer.h"

#include "clock.h"
#include "streams.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#define PAUSED_CHECK_TIME (100 * MILLISECOND) /* a paused transfer is checked no more often */

/* ---- The transfer's clock ---- */

static _Atomic int64_t continued_at; /* when the process last went on after being stopped */

static void note_continued(int number) {
    (void)number;
    continued_at = ioloop_clock();
}

static void catch_sigcont(void) {
    struct sigaction action = {.sa_handler = note_continued, .sa_flags = SA_RESTART};
    sigemptyset(&action.sa_mask);
    sigaction(SIGCONT, &action, NULL);
}

/* A clock that stands still while this thread writes output. */
static int64_t fetching_clock(void) {
    return ioloop_clock() - stream_time_writing();
}

int64_t transfer_time_used(const struct transfer *transfer) {
    return (transfer->paused ? transfer->paused_at : fetching_clock()) - transfer->started;
}

void transfer_pause(struct transfer *transfer) {
    if (!transfer->paused)
        transfer->paused_at = fetching_clock();
    transfer->paused = true;
}

void transfer_resume(struct transfer *transfer) {
    if (transfer->paused)
        transfer->started += fetching_clock() - transfer->paused_at;
    transfer->paused = false;
}

/* A process is told when it continues, but not when it was stopped. So we count none of the time
 * from the transfer's last send or recv until the process continued. */
static void give_back_stopped_time(struct transfer *transfer) {
    int64_t continued = continued_at;
    if (continued <= transfer->progress_at)
        return;
    int64_t excess =
        transfer_time_used(transfer) - transfer->used_by_then - (ioloop_clock() - continued);
    if (excess > 0)
        transfer->started += excess;
}

static void note_progress(struct transfer *transfer) {
    int64_t now = ioloop_clock();
    give_back_stopped_time(transfer);
    transfer->used_by_then = transfer_time_used(transfer);
    transfer->progress_at = now;
}

/* ---- From beginning to end ---- */

static void deliver(enum response_part part, const char *bytes, size_t size, void *arg) {
    struct transfer *transfer = arg;
    const struct options *options = transfer->options;
    if (part == RESPONSE_BODY)
        transfer->outcome.body_size += size;
    bool wanted = !options->summary && (part == RESPONSE_BODY || options->include);
    if (wanted && transfer->owner->take && !transfer_has_failed(transfer))
        transfer->owner->take(transfer, bytes, size);
}

bool transfer_begin(struct transfer *transfer, const struct options *options, size_t index,
                    const struct transfer_owner *owner, void *arg) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, catch_sigcont);
    *transfer = (struct transfer){
        .outcome.index = index,
        .arg = arg,
        .options = options,
        .owner = owner,
        .progress_at = ioloop_clock(),
    };
    transfer->started = fetching_clock();
    response_init(&transfer->response, deliver, transfer);
    transfer_record(transfer, url_parse(&transfer->url, options->urls.items[index]));
    return !transfer_has_failed(transfer);
}

void transfer_count_sent(struct transfer *transfer, size_t size) {
    transfer->sent += size;
    note_progress(transfer);
}

bool transfer_may_read(struct transfer *transfer) {
    bool has_room = !transfer->owner->has_room || transfer->owner->has_room(transfer);
    if (has_room)
        transfer_resume(transfer);
    else
        transfer_pause(transfer);
    return has_room;
}

bool transfer_receive(struct transfer *transfer, const char *bytes, size_t size) {
    transfer->received += size;
    note_progress(transfer);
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

/* ---- The time limit ---- */

int64_t transfer_time_left(const struct transfer *transfer) {
    if (transfer->options->max_time <= 0)
        return NEVER;
    int64_t left = transfer->options->max_time - transfer_time_used(transfer);
    int64_t least = transfer->paused ? PAUSED_CHECK_TIME : 1;
    return left > least ? left : least;
}

/* Reads the bytes that were waiting when the time ran out, and then once more, to see a close. It
 * goes no further, so a reply with no end still times out. Returns false if it had to pause. */
static bool read_what_has_arrived(struct transfer *transfer, int fd) {
    int waiting;
    if (transfer->read_to == 0 && ioctl(fd, FIONREAD, &waiting) == 0)
        transfer->read_to = transfer->received + (uint64_t)waiting + 1;
    while (transfer->received < transfer->read_to) {
        if (!transfer_may_read(transfer))
            return false;
        char buffer[16 * 1024];
        ssize_t size = recv(fd, buffer, sizeof buffer, MSG_DONTWAIT);
        if (size < 0 && errno != EAGAIN && errno != EINTR)
            transfer_fail(transfer, STATUS_RECEIVE, errno);
        if (size < 0 || !transfer_receive(transfer, buffer, (size_t)size))
            break;
    }
    return true;
}

static bool has_time(const struct transfer *transfer) {
    return transfer->options->max_time <= 0 ||
           transfer_time_used(transfer) < transfer->options->max_time;
}

bool transfer_check_deadline(struct transfer *transfer, int fd) {
    if (has_time(transfer)) {
        transfer->read_to = 0;
        return false;
    }
    /* If the request has not been sent, the server is not to blame for time lost to Ctrl-Z. */
    if (transfer->sent < transfer->url.request_size)
        give_back_stopped_time(transfer);
    else if (!read_what_has_arrived(transfer, fd))
        return false;
    if (!has_time(transfer))
        transfer_fail(transfer, STATUS_TIMED_OUT, 0);
    return transfer_has_failed(transfer) || transfer->response.state == RESPONSE_OVER;
}
