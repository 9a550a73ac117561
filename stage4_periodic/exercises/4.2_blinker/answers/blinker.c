/* Exercise 4.2, solved. */
#include "blinker.h"

#include <stdlib.h>

struct blinker {
    struct ioloop *loop;
    int64_t interval;
    void (*blink)(void);
    ioloop_timeout timeout; /* 0 while it is stopped */
};

struct blinker *blinker_new(struct ioloop *loop, int64_t interval, void (*blink)(void)) {
    struct blinker *blinker = malloc(sizeof *blinker);
    if (blinker)
        *blinker = (struct blinker){.loop = loop, .interval = interval, .blink = blink};
    return blinker;
}

static void tick(void *arg);

static void schedule(struct blinker *blinker) {
    blinker->timeout = ioloop_call_later(blinker->loop, blinker->interval, tick, blinker);
}

/* The blink comes last, so that what it does to the blinker stands. */
static void tick(void *arg) {
    struct blinker *blinker = arg;
    schedule(blinker);
    blinker->blink();
}

void blinker_start(struct blinker *blinker) {
    if (!blinker->timeout)
        schedule(blinker);
}

void blinker_stop(struct blinker *blinker) {
    ioloop_remove_timeout(blinker->loop, blinker->timeout);
    blinker->timeout = 0;
}

void blinker_free(struct blinker *blinker) {
    blinker_stop(blinker);
    free(blinker);
}
