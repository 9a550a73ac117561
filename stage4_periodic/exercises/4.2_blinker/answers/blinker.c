/* A flag asks a timeout to do nothing when it fires. It does not take the timeout away, and by
 * then the flag may be set again, or its memory freed. The simplest way to cancel a timeout is
 * to remove it.
 *
 * The second lesson is about callbacks in general. Bring your own state up to date first, and
 * call the user's function last. Then none of your code runs after that function has changed
 * things. */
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
