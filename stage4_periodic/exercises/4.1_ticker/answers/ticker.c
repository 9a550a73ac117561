/* "Now plus an interval" carries every delay forward for ever, whether the work or the loop
 * caused it. If each deadline is worked out from the last *deadline*, a delay affects only one
 * call.
 *
 * Adding one interval is not quite enough, because after a stall it fires a burst of calls to
 * catch up. The clock is needed for just one thing, to choose which beat comes next. A loop that
 * steps over the missed beats finds the same one, but a division takes no longer after a year
 * than after a second. */
#include "ticker.h"

static void tick(void *arg) {
    struct ticker *ticker = arg;
    ticker->function();
    int64_t missed = (ioloop_time(ticker->loop) - ticker->beat) / ticker->interval;
    ticker->beat += (missed + 1) * ticker->interval;
    ioloop_add_timeout(ticker->loop, ticker->beat, tick, ticker);
}

int ticker_start(struct ticker *ticker) {
    ticker->beat = ioloop_time(ticker->loop) + ticker->interval;
    return ioloop_add_timeout(ticker->loop, ticker->beat, tick, ticker) ? 0 : -1;
}
