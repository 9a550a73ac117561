/* Exercise 4.2, another way. No timeout is ever removed. There is at most one, which finds out
 * when it fires whether to blink, to wait longer, to end, or to free the blinker. */
#include "blinker.h"

#include <stdlib.h>

struct blinker {
    struct ioloop *loop;
    int64_t interval, due;
    void (*blink)(void);
    bool running, has_timeout, freed;
};

struct blinker *blinker_new(struct ioloop *loop, int64_t interval, void (*blink)(void)) {
    struct blinker *blinker = malloc(sizeof *blinker);
    if (blinker)
        *blinker = (struct blinker){.loop = loop, .interval = interval, .blink = blink};
    return blinker;
}

static void tick(void *arg) {
    struct blinker *blinker = arg;
    if (blinker->running && blinker->due <= ioloop_time(blinker->loop)) {
        blinker->due += blinker->interval;
        blinker->blink();
    }
    blinker->has_timeout =
        blinker->running && ioloop_add_timeout(blinker->loop, blinker->due, tick, blinker);
    if (blinker->freed)
        free(blinker);
}

void blinker_start(struct blinker *blinker) {
    if (blinker->running)
        return;
    blinker->running = true;
    blinker->due = ioloop_time(blinker->loop) + blinker->interval;
    if (!blinker->has_timeout)
        blinker->has_timeout = ioloop_add_timeout(blinker->loop, blinker->due, tick, blinker);
}

void blinker_stop(struct blinker *blinker) {
    blinker->running = false;
}

void blinker_free(struct blinker *blinker) {
    blinker->running = false;
    blinker->freed = true;
    if (!blinker->has_timeout)
        free(blinker);
}
