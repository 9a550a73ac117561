/* Usage: repeat from-now | on-beats
 *
 * Repeats some work in each of chapter 4's two ways. On the beats, the second call overruns. */
#include "ioloop.h"
#include "periodic.h"

#include <err.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#define INTERVAL (200 * IOLOOP_MILLISECOND)
#define WORK (70 * IOLOOP_MILLISECOND)

enum { CALLS = 4 };

static struct ioloop *loop;
static struct periodic *periodic;
static int64_t started;
static int calls;

static void work(void *arg) {
    (void)arg;
    int milliseconds = (int)((ioloop_time(loop) - started) / IOLOOP_MILLISECOND);
    printf("call %d at %d ms\n", ++calls, milliseconds);
    long length = periodic && calls == 2 ? INTERVAL + WORK : WORK;
    nanosleep(&(struct timespec){.tv_nsec = length}, NULL);
    if (calls == CALLS)
        ioloop_stop(loop);
}

static void tick(void *arg) {
    work(arg);
    if (calls < CALLS && !ioloop_add_timeout(loop, ioloop_time(loop) + INTERVAL, tick, NULL))
        err(1, "cannot add a timeout");
}

int main(int argc, char **argv) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (!(loop = ioloop_instance()))
        err(1, "cannot make the loop");
    started = ioloop_time(loop);
    if (argc == 2 && strcmp(argv[1], "on-beats") == 0) {
        periodic = periodic_new(loop, INTERVAL, work, NULL);
        if (!periodic || periodic_start(periodic) < 0)
            err(1, "cannot start the periodic");
    } else if (!ioloop_add_timeout(loop, started + INTERVAL, tick, NULL)) {
        err(1, "cannot add a timeout");
    }
    if (ioloop_start(loop) < 0)
        err(1, "the loop failed");
    periodic_free(periodic);
    ioloop_close(loop);
    return 0;
}
