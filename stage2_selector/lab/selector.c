/* Lab 2, steps 1 to 4: a selector on poll. */
#define SELECTOR_IMPLEMENTATION /* tells selector.h that its functions are defined here */
#include "selector.h"

#include "clock.h"
#include "grow.h"
#include "selector_given.h"

#include <errno.h>
#include <poll.h>
#include <stdbool.h>
#include <stdlib.h>

struct selector {
    size_t count; /* Change this, and add what you need. */
};

static int fail(int error) {
    errno = error;
    return -1;
}

struct selector *selector_new(void) {
    return calloc(1, sizeof(struct selector)); /* every field starts as 0 or NULL */
}

void selector_free(struct selector *selector) {
    /* Step 1: free the table too. */
    free(selector);
}

int selector_register(struct selector *selector, int fd, unsigned events, selector_handler *handler,
                      void *arg) {
    if (selector_check_fd(fd) < 0)
        return -1;
    /* Step 1. */
    return fail(ENOSYS); /* "not implemented" */
}

int selector_unregister(struct selector *selector, int fd) {
    /* Step 1. */
    return fail(ENOSYS);
}

int selector_select(struct selector *selector, int64_t timeout) {
    /* Steps 2 and 3. */
    return fail(ENOSYS);
}

void selector_dispatch(struct selector *selector) {
    /* Step 2. */
}

int selector_modify(struct selector *selector, int fd, unsigned events) {
    /* Step 4. */
    return fail(ENOSYS);
}

int selector_set_handler(struct selector *selector, int fd, selector_handler *handler, void *arg) {
    /* Step 4. */
    return fail(ENOSYS);
}
