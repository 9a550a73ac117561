/* The answer to lab 3, with two habits that a learner's loop may have and ours has not. It gives
 * the selector a function of its own, and it changes a handler's events by registering it again. */
#include "selector.h"

#include <stddef.h>

static struct {
    selector_handler *handler;
    void *arg;
} watches[64];

static void pass_on(int fd, unsigned events, void *unused) {
    (void)unused;
    watches[fd].handler(fd, events, watches[fd].arg);
}

static int register_ours(struct selector *selector, int fd, unsigned events,
                         selector_handler *handler, void *arg) {
    watches[fd].handler = handler;
    watches[fd].arg = arg;
    return selector_register(selector, fd, events, pass_on, NULL);
}

static int register_again(struct selector *selector, int fd, unsigned events) {
    selector_unregister(selector, fd);
    return selector_register(selector, fd, events, pass_on, NULL);
}

#undef selector_register
#undef selector_modify
#define selector_register register_ours
#define selector_modify register_again
#include "../../../stage3_ioloop/lab/answers/ioloop.c" // NOLINT(bugprone-suspicious-include)
