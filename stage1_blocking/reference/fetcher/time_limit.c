/* Measures each URL's time, and decides when --max-time has run out. A server must not be blamed
 * for time in which this program did not listen to it. transfer.h declares these calls. */
#include "transfer.h"

#include "clock.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/ioctl.h>

/* ---- The transfers' clock ---- */

static _Thread_local int64_t time_blocked; /* by this thread, on something other than a server */
static _Atomic int64_t time_suspended;     /* by Ctrl-Z */
static _Atomic int64_t frozen_at;          /* during Ctrl-Z: what running_clock gives; else 0 */
static _Atomic int64_t continued_at;       /* when the latest SIGSTOP ended */

static int64_t running_clock(void) {
    int64_t frozen = frozen_at;
    return frozen ? frozen : ioloop_clock() - time_suspended;
}

int64_t transfer_clock(void) {
    return running_clock() - time_blocked;
}

void transfer_clock_rewind(int64_t time) {
    time_blocked = running_clock() - time;
}

static void set_handler(int number, void (*handler)(int)) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    sigemptyset(&action.sa_mask);
    sigaction(number, &action, NULL);
}

/* Ctrl-Z sends SIGTSTP. Stop the clock, and then stop the process as the default action would. */
static void on_ctrl_z(int number) {
    int error = errno;
    frozen_at = running_clock();
    set_handler(number, SIG_DFL);
    sigset_t own;
    sigemptyset(&own);
    sigaddset(&own, number);
    pthread_sigmask(SIG_UNBLOCK, &own, NULL); /* a signal is blocked during its own handler */
    raise(number);                            /* returns after `fg` */
    time_suspended = ioloop_clock() - frozen_at;
    frozen_at = 0;
    set_handler(number, on_ctrl_z);
    errno = error;
}

static void on_continue(int number) {
    (void)number;
    if (!frozen_at)
        continued_at = ioloop_clock();
}

void transfer_catch_stop_signals(void) {
    struct sigaction before;
    if (sigaction(SIGTSTP, NULL, &before) == 0 && before.sa_handler != SIG_IGN)
        set_handler(SIGTSTP, on_ctrl_z);
    set_handler(SIGCONT, on_continue);
}

/* ---- One transfer's time ---- */

/* SIGSTOP cannot be caught, so we learn only when such a stop ended. It may have begun as early as
 * the transfer's last send or recv, and the limit grows by all of that time. */
void transfer_note_progress(struct transfer *transfer) {
    if (continued_at > transfer->progress_at)
        transfer->extra_time += continued_at - transfer->progress_at;
    transfer->progress_at = ioloop_clock();
}

int64_t transfer_time_used(const struct transfer *transfer) {
    return (transfer->paused ? transfer->paused_at : transfer_clock()) - transfer->started;
}

/* Zero or less once the time is up. */
static int64_t time_to_limit(const struct transfer *transfer) {
    if (transfer->options->max_time <= 0)
        return NEVER;
    return transfer->options->max_time + transfer->extra_time - transfer_time_used(transfer);
}

int64_t transfer_time_left(const struct transfer *transfer) {
    int64_t left = transfer->paused ? NEVER : time_to_limit(transfer);
    return left > 0 ? left : 1;
}

/* The bytes that were waiting when the time ran out may still be read. So may one more piece, which
 * could be the close. The reading goes no further, so a reply with no end still times out. */
static bool has_unread_bytes(struct transfer *transfer, int fd) {
    int waiting;
    if (transfer->read_to == 0 && ioctl(fd, FIONREAD, &waiting) == 0)
        transfer->read_to = transfer->received + (uint64_t)waiting + 1;
    return transfer->received < transfer->read_to &&
           poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 0) != 0;
}

bool transfer_check_deadline(struct transfer *transfer, int fd) {
    bool has_asked = transfer->sent == transfer->url.request_size;
    if (!has_asked) /* a server that has no request cannot have used the time of a SIGSTOP */
        transfer_note_progress(transfer);
    if (time_to_limit(transfer) > 0) {
        transfer->read_to = 0;
        return false;
    }
    if (transfer->paused || (has_asked && has_unread_bytes(transfer, fd)))
        return false;
    transfer_fail(transfer, STATUS_TIMED_OUT, 0);
    return true;
}
