/* Exercise 4.1. README.md has the task. */
#include "ticker.h"

static void tick(void *arg) {
    struct ticker *ticker = arg;
    ticker->function();
    ioloop_call_later(ticker->loop, ticker->interval, tick, ticker);
}

int ticker_start(struct ticker *ticker) {
    return ioloop_call_later(ticker->loop, ticker->interval, tick, ticker) ? 0 : -1;
}
