/* Exercise 4.2. README.md has the task. */
#include "blinker.h"

#include <stdlib.h>

struct blinker {
    struct ioloop *loop;
    int64_t interval;
    void (*blink)(void);
    bool running;
};

struct blinker *blinker_new(struct ioloop *loop, int64_t interval, void (*blink)(void)) {
    struct blinker *blinker = malloc(sizeof *blinker);
    if (blinker)
        *blinker = (struct blinker){.loop = loop, .interval = interval, .blink = blink};
    return blinker;
}

static void tick(void *arg) {
    struct blinker *blinker = arg;
    if (!blinker->running)
        return;
    blinker->blink();
    if (blinker->running)
        ioloop_call_later(blinker->loop, blinker->interval, tick, blinker);
}

void blinker_start(struct blinker *blinker) {
    if (blinker->running)
        return;
    blinker->running = true;
    ioloop_call_later(blinker->loop, blinker->interval, tick, blinker);
}

void blinker_stop(struct blinker *blinker) {
    blinker->running = false;
}

void blinker_free(struct blinker *blinker) {
    blinker_stop(blinker);
    free(blinker);
}
