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

enum { READ_WRITE = SELECTOR_READ | SELECTOR_WRITE, KNOWN_EVENTS = READ_WRITE | SELECTOR_ERROR };

/* All zeros is a descriptor that is not registered. */
struct watch {
    selector_handler *handler;
    void *arg;
    unsigned wanted;
    unsigned ready; /* found by the last select, and not yet handled */
};

struct selector {
    struct watch *watches; /* indexed by descriptor */
    size_t count, capacity;
};

static int fail(int error) {
    errno = error;
    return -1;
}

struct selector *selector_new(void) {
    return calloc(1, sizeof(struct selector)); /* every field starts as 0 or NULL */
}

void selector_free(struct selector *selector) {
    if (selector)
        free(selector->watches);
    free(selector);
}

/* The watch of a registered descriptor, or NULL. */
static struct watch *find(struct selector *selector, int fd) {
    bool registered = fd >= 0 && (size_t)fd < selector->count && selector->watches[fd].handler;
    return registered ? &selector->watches[fd] : NULL;
}

int selector_register(struct selector *selector, int fd, unsigned events, selector_handler *handler,
                      void *arg) {
    if (selector_check_fd(fd) < 0)
        return -1;
    if (!handler || events & ~(unsigned)KNOWN_EVENTS)
        return fail(EINVAL);
    if (find(selector, fd))
        return fail(EEXIST);
    struct watch *watches =
        grow(selector->watches, &selector->capacity, (size_t)fd + 1, sizeof *watches);
    if (!watches)
        return -1;
    selector->watches = watches;
    while (selector->count <= (size_t)fd)
        watches[selector->count++] = (struct watch){0};
    watches[fd] = (struct watch){handler, arg, events & READ_WRITE, 0};
    return 0;
}

int selector_unregister(struct selector *selector, int fd) {
    struct watch *watch = find(selector, fd);
    if (!watch)
        return fail(ENOENT);
    *watch = (struct watch){0}; /* this wipes `ready` too */
    return 0;
}

// from step 2
static short to_poll(unsigned events) {
    return (short)((events & SELECTOR_READ ? POLLIN : 0) | (events & SELECTOR_WRITE ? POLLOUT : 0));
}

static unsigned from_poll(short found) {
    // from step 3
    if (found & (POLLHUP | POLLERR | POLLNVAL))
        return READ_WRITE;
    // end
    return (found & POLLIN ? SELECTOR_READ : 0U) | (found & POLLOUT ? SELECTOR_WRITE : 0U);
}

// end
// from step 3
static int to_milliseconds(int64_t timeout) {
    const int64_t longest = SECOND * 60 * 60 * 24 * 20;
    if (timeout < 0)
        return -1;
    if (timeout > longest)
        timeout = longest;
    return (int)((timeout + MILLISECOND - 1) / MILLISECOND);
}

// end
int selector_select(struct selector *selector, int64_t timeout) {
    // from step 2
    struct pollfd *list = malloc((selector->count + 1) * sizeof *list); /* never a size of 0 */
    if (!list)
        return -1;
    nfds_t count = 0;
    for (size_t fd = 0; fd < selector->count; fd++) {
        struct watch *watch = &selector->watches[fd];
        watch->ready = 0;
        if (watch->wanted)
            list[count++] = (struct pollfd){.fd = (int)fd, .events = to_poll(watch->wanted)};
    }
    // from step 3
    int result = poll(list, count, to_milliseconds(timeout));
    while (result < 0 && errno == EINTR)
        result = poll(list, count, 0);
    // before that
    // int result = poll(list, count, timeout < 0 ? -1 : 0);
    // end
    for (nfds_t i = 0; i < count && result > 0; i++) {
        struct watch *watch = &selector->watches[list[i].fd];
        watch->ready = from_poll(list[i].revents) & watch->wanted;
    }
    free(list);
    return result;
    // before that
    // return fail(ENOSYS);
    // end
}

void selector_dispatch(struct selector *selector) {
    // from step 2
    for (size_t fd = 0; fd < selector->count; fd++) {
        /* Look only now, because an earlier handler may have changed or moved the table. */
        struct watch *watch = &selector->watches[fd];
        unsigned events = watch->ready & watch->wanted;
        watch->ready = 0;
        if (events)
            watch->handler((int)fd, events, watch->arg);
    }
    // end
}

int selector_modify(struct selector *selector, int fd, unsigned events) {
    // from step 4
    struct watch *watch = find(selector, fd);
    if (!watch || events & ~(unsigned)KNOWN_EVENTS)
        return fail(watch ? EINVAL : ENOENT);
    watch->wanted = events & READ_WRITE;
    return 0;
    // before that
    // return fail(ENOSYS);
    // end
}

int selector_set_handler(struct selector *selector, int fd, selector_handler *handler, void *arg) {
    // from step 4
    struct watch *watch = find(selector, fd);
    if (!watch || !handler)
        return fail(watch ? EINVAL : ENOENT);
    watch->handler = handler;
    watch->arg = arg;
    return 0;
    // before that
    // return fail(ENOSYS);
    // end
}
