/* Calls of our own library. Where that was not compiled for the explorer, each call is one step. */
#define IOLOOP_IMPLEMENTATION
#include "steps.h"

#include "fake_clock.h"
#include "ioloop.h"

static bool has_ready_descriptor(const void *selector) {
    return fake_clock_real_wait((struct selector *)selector, 0) != 0;
}

/* No time passes in a scene, so a wait with a limit is as long as one without. */
static int wait_at(struct selector *selector, int64_t timeout, const void *place) {
    use_descriptors(LOAD, place, timeout ? has_ready_descriptor : NULL, selector);
    return fake_clock_real_wait(selector, 0);
}

HOOK(int explored_selector_select_observed(struct selector *selector, int64_t timeout)) {
    return wait_at(selector, timeout, CALLER);
}

static int wait_in_library(struct selector *selector, int64_t timeout) {
    return wait_at(selector, timeout, NULL);
}

void explore_library_waits(void) {
    fake_clock_replace_wait(wait_in_library);
}

struct call {
    ioloop_callback *callback;
    void *arg;
    int is_added; /* a semaphore, which shows the explorer that the add comes before the call */
};

static void make_call(void *arg) {
    struct call *call = arg;
    explore_wait(&call->is_added);
    call->callback(call->arg);
}

HOOK(int explored_ioloop_add_callback_named(struct ioloop *loop, ioloop_callback *callback,
                                            void *arg, const char *name)) {
    refuse_in_handler("adds a callback", CALLER);
    use_descriptors(UPDATE, CALLER, NULL, NULL);
    struct call *call = arena_alloc(sizeof *call);
    *call = (struct call){callback, arg, 0};
    explore_post(&call->is_added);
    return ioloop_add_callback_named(loop, make_call, call, name);
}
