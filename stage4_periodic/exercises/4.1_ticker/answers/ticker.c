/* Exercise 4.1, solved. */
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
