/* Lab 4: a timeout that sets itself again. */
#define PERIODIC_IMPLEMENTATION /* tells periodic.h that its functions are defined here */
#include "periodic.h"

#include "clock.h"

#include <errno.h>
#include <stdlib.h>

struct periodic {
    struct ioloop *loop;
    /* Add what you need. */
};

/* The function for your timeout. `arg` is the periodic. */
static void tick(void *arg) {
    /* Step 1. */
}

struct periodic *periodic_new(struct ioloop *loop, int64_t interval, ioloop_callback *callback,
                              void *arg) {
    /* Step 1. */
    errno = ENOSYS; /* "not implemented" */
    return NULL;
}

int periodic_start(struct periodic *periodic) {
    /* Step 1. */
    (void)tick;
    return -1;
}

void periodic_stop(struct periodic *periodic) {
    /* Step 3. */
}

bool periodic_is_running(const struct periodic *periodic) {
    /* Step 3. */
    return false;
}

void periodic_free(struct periodic *periodic) {
    /* This is enough until step 3. */
    free(periodic);
}

int periodic_set_jitter(struct periodic *periodic, double fraction) {
    /* Step 4. */
    errno = ENOSYS;
    return -1;
}
