/* Does 30 ms of work every 100 ms, twice over: first by setting a timeout for "now + interval"
 * after the work, which is wrong on purpose, and then with a periodic. Chapter 4 compares the two.
 */
#include "ioloop.h"
#include "periodic.h"

#include <errno.h>
#include <stdio.h>
#include <time.h>

#define INTERVAL (100 * IOLOOP_MILLISECOND)

enum { CALLS = 5 };

static int64_t began;
static int calls;

static void work(void *loop) {
    printf(" %4.0f ms", (double)(ioloop_time(loop) - began) / (double)IOLOOP_MILLISECOND);
    nanosleep(&(struct timespec){.tv_nsec = 30 * IOLOOP_MILLISECOND}, NULL);
    if (++calls == CALLS)
        ioloop_stop(loop);
}

static void naive_tick(void *loop) {
    work(loop);
    if (calls < CALLS && !ioloop_call_later(loop, INTERVAL, naive_tick, loop))
        ioloop_stop(loop);
}

static bool show(struct ioloop *loop, const char *title) {
    printf("%-9s", title);
    began = ioloop_time(loop);
    calls = 0;
    bool ran = ioloop_start(loop) == 0 && calls == CALLS;
    printf("\n");
    return ran;
}

int main(void) {
    struct ioloop *loop = ioloop_instance();
    struct periodic *periodic = loop ? periodic_new(loop, INTERVAL, work, loop) : NULL;
    bool ran = periodic && ioloop_call_later(loop, INTERVAL, naive_tick, loop) &&
               show(loop, "naive") && periodic_start(periodic) == 0 && show(loop, "periodic");
    if (!ran)
        fprintf(stderr, "naive_periodic: %s\n", ioloop_explain(errno));
    periodic_free(periodic);
    ioloop_close(loop);
    return !ran;
}
