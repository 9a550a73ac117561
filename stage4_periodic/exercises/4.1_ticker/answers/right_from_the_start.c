/* Exercise 4.1, another way. `beat` stays at the start, and each delay is worked out from that. */
#include "ticker.h"

static void tick(void *arg) {
    struct ticker *ticker = arg;
    ticker->function();
    int64_t since_beat = (ioloop_time(ticker->loop) - ticker->beat) % ticker->interval;
    ioloop_call_later(ticker->loop, ticker->interval - since_beat, tick, ticker);
}

int ticker_start(struct ticker *ticker) {
    ticker->beat = ioloop_time(ticker->loop);
    return ioloop_call_later(ticker->loop, ticker->interval, tick, ticker) ? 0 : -1;
}
