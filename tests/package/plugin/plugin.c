/* It finds the loop for itself. If that is not the program's loop, its periodic never runs. */
#include "parts.h"

#include <ioloop/periodic.h>

#include <stdio.h>

static struct periodic *periodic;

static void tick(void *loop) {
    puts("the plugin's tick");
    ioloop_stop(loop);
}

static int start(void) {
    struct ioloop *loop = ioloop_instance();
    periodic = loop ? periodic_new(loop, IOLOOP_MILLISECOND, tick, loop) : NULL;
    return periodic ? periodic_start(periodic) : -1;
}

static void stop(void) {
    periodic_free(periodic);
}

const struct plugin plugin = {start, stop};
