/* The selector keeps a table from each descriptor to its handler, and leaves the waiting to a back
 * end. Whatever should be the same on every back end is decided here. */
#define SELECTOR_IMPLEMENTATION
#include "selector.h"

#include "backend.h"
#include "clock.h"
#include "grow.h"
#include "standard_fd.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LONGEST_WAIT (SECOND * 60 * 60 * 24 * 20) /* poll's int of milliseconds holds 24 days */

enum { READ_WRITE = SELECTOR_READ | SELECTOR_WRITE };

/* All zeros is a descriptor that is not registered. */
struct watch {
    selector_handler *handler;
    void *arg;
    unsigned wanted;
    unsigned pending; /* found by the last wait, and not yet handled */
};

struct selector {
    const struct backend *backend;
    void *state;
    struct watch *watches; /* indexed by descriptor: the kernel keeps those numbers small */
    size_t watch_count, watch_capacity;
    int *ready; /* the descriptors that the last wait found */
    size_t ready_count, ready_capacity;
};

static int fail(int error) {
    errno = error;
    return -1;
}

/* ---- Making one ---- */

static const struct backend *choose_backend(void) {
    const struct backend *best_first[] = {&ioloop_epoll_backend, &ioloop_kqueue_backend,
                                          &ioloop_poll_backend, &ioloop_select_backend, NULL};
    const char *name = getenv("IOLOOP_BACKEND");
    for (const struct backend **backend = best_first; *backend; backend++) {
        if ((*backend)->open && (!name || !*name || strcmp(name, (*backend)->name) == 0))
            return *backend;
    }
    errno = EINVAL;
    return NULL;
}

struct selector *selector_new(void) {
    const struct backend *backend = choose_backend();
    struct selector *selector = backend ? malloc(sizeof *selector) : NULL;
    if (!selector)
        return NULL;
    *selector = (struct selector){.backend = backend, .state = backend->open()};
    if (!selector->state) {
        free(selector);
        return NULL;
    }
    return selector;
}

const char *selector_explain(int error) {
    if (error != EINVAL)
        return strerror(error);
    return "IOLOOP_BACKEND must be select, poll, epoll (on Linux) or kqueue (on macOS and BSD)";
}

const char *selector_backend_name(const struct selector *selector) {
    return selector->backend->name;
}

void selector_free(struct selector *selector) {
    if (!selector)
        return;
    selector->backend->close(selector->state);
    free(selector->watches);
    free(selector->ready);
    free(selector);
}

/* ---- Saying what to wait for ---- */

int selector_prepare_fd(int fd) {
    if (fd <= STDERR_FILENO)
        return ioloop_prepare_standard_fd(fd);
    int flags = fcntl(fd, F_GETFL);
    if (flags < 0 || fcntl(fd, F_SETFL, flags | O_NONBLOCK) < 0)
        return -1;
    return fcntl(fd, F_SETFD, FD_CLOEXEC) < 0 ? -1 : 0;
}

/* The watch of a registered descriptor, or NULL. It moves when the table grows. */
static struct watch *find(struct selector *selector, int fd) {
    bool registered =
        fd >= 0 && (size_t)fd < selector->watch_count && selector->watches[fd].handler;
    return registered ? &selector->watches[fd] : NULL;
}

/* Without this check, epoll would refuse a file on disk and poll would call it always ready. */
static int check_waitable(int fd) {
    struct stat info;
    if (fstat(fd, &info) < 0)
        return -1;
    bool on_disk = S_ISREG(info.st_mode) || S_ISDIR(info.st_mode) || S_ISBLK(info.st_mode);
    return on_disk ? fail(EPERM) : 0;
}

/* The ready list grows along with the table, so that a wait never has to allocate. */
static int make_room(struct selector *selector, size_t count) {
    int *ready = grow(selector->ready, &selector->ready_capacity, count, sizeof *ready);
    if (!ready)
        return -1;
    selector->ready = ready;
    struct watch *watches =
        grow(selector->watches, &selector->watch_capacity, count, sizeof *watches);
    if (!watches)
        return -1;
    selector->watches = watches;
    while (selector->watch_count < count)
        watches[selector->watch_count++] = (struct watch){0};
    return 0;
}

static int set_wanted(struct selector *selector, int fd, unsigned events) {
    if (events & ~(unsigned)(READ_WRITE | SELECTOR_ERROR))
        return fail(EINVAL);
    unsigned before = selector->watches[fd].wanted, after = events & READ_WRITE;
    if ((before || after) && selector->backend->change(selector->state, fd, before, after) < 0)
        return -1;
    selector->watches[fd].wanted = after;
    return 0;
}

int selector_register(struct selector *selector, int fd, unsigned events, selector_handler *handler,
                      void *arg) {
    if (!handler)
        return fail(EINVAL);
    if (find(selector, fd))
        return fail(EEXIST);
    if (check_waitable(fd) < 0 || make_room(selector, (size_t)fd + 1) < 0 ||
        set_wanted(selector, fd, events) < 0)
        return -1;
    selector->watches[fd].handler = handler;
    selector->watches[fd].arg = arg;
    return 0;
}

int selector_modify(struct selector *selector, int fd, unsigned events) {
    return find(selector, fd) ? set_wanted(selector, fd, events) : fail(ENOENT);
}

int selector_set_handler(struct selector *selector, int fd, selector_handler *handler, void *arg) {
    struct watch *watch = find(selector, fd);
    if (!watch || !handler)
        return fail(watch ? EINVAL : ENOENT);
    watch->handler = handler;
    watch->arg = arg;
    return 0;
}

int selector_unregister(struct selector *selector, int fd) {
    struct watch *watch = find(selector, fd);
    if (!watch)
        return fail(ENOENT);
    set_wanted(selector, fd, 0);
    /* This wipes `pending` too. If the number is used again before the dispatch is over, the
     * new descriptor must not get the old one's events. */
    *watch = (struct watch){0};
    return 0;
}

/* ---- Waiting, and calling back ---- */

/* A wait that a signal ends reports nothing, whatever is ready. That happens to epoll after Ctrl-Z
 * and `fg`. The caller might then time out a reply that has arrived, so look again. If very many
 * are ready, one call may not report them all, so repeat it until it finds nothing new. */
static int look_again(struct selector *selector) {
    for (;;) {
        size_t found = selector->ready_count;
        int result = selector->backend->wait(selector->state, 0, selector);
        if (result < 0 ? errno != EINTR : selector->ready_count == found)
            return result;
    }
}

int selector_select(struct selector *selector, int64_t timeout) {
    while (selector->ready_count > 0) /* the last wait was never dispatched */
        selector->watches[selector->ready[--selector->ready_count]].pending = 0;
    if (timeout > LONGEST_WAIT)
        timeout = LONGEST_WAIT;
    if (selector->backend->wait(selector->state, timeout, selector) < 0 &&
        (errno != EINTR || look_again(selector) < 0))
        return -1;
    return (int)selector->ready_count;
}

void selector_report(struct selector *selector, int fd, unsigned events) {
    struct watch *watch = &selector->watches[fd];
    if (!watch->pending) /* kqueue reports reading and writing separately */
        selector->ready[selector->ready_count++] = fd;
    /* After an error or a hang-up (the other end has closed), report the events that the handler
     * wants. Otherwise it would not be called, and every wait would end at once. */
    watch->pending |= events & SELECTOR_ERROR ? events | watch->wanted : events;
}

void selector_dispatch(struct selector *selector) {
    for (size_t i = 0; i < selector->ready_count; i++) {
        /* Look the watch up only now: an earlier handler may have changed or removed it. */
        int fd = selector->ready[i];
        struct watch *watch = &selector->watches[fd];
        unsigned events = watch->pending & (watch->wanted | SELECTOR_ERROR);
        watch->pending = 0;
        if (events & READ_WRITE)
            watch->handler(fd, events, watch->arg);
    }
    selector->ready_count = 0;
}
