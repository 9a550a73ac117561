/* A selector wakes only for a descriptor. So the loop keeps a pipe to itself, and whoever wants it
 * awake writes a byte. The byte's value does not matter: it only ends the wait. */
#include "waker.h"

#include "standard_fd.h"

#include <errno.h>
#include <unistd.h>

/* Empties the pipe. A byte left in it would end every wait from now on. */
static void drain_waker(int fd, unsigned events, void *arg) {
    (void)events;
    (void)arg;
    char bytes[4096];
    while (read(fd, bytes, sizeof bytes) == sizeof bytes)
        continue;
}

int ioloop_waker_open(struct waker *waker, struct selector *selector) {
    int ends[2];
    if (pipe(ends) < 0)
        return -1;
    waker->read_end = ioloop_above_standard_fds(ends[0]);
    waker->write_end = ioloop_above_standard_fds(ends[1]);
    if (waker->read_end < 0 || waker->write_end < 0 || selector_prepare_fd(waker->read_end) < 0 ||
        selector_prepare_fd(waker->write_end) < 0 ||
        selector_register(selector, waker->read_end, SELECTOR_READ, drain_waker, NULL) < 0) {
        int error = errno;
        ioloop_waker_close(waker);
        errno = error;
        return -1;
    }
    return 0;
}

/* If the pipe is full the write fails, and that is fine: a full pipe is readable too. */
void ioloop_waker_wake(const struct waker *waker) {
    int saved = errno; /* the code that a signal interrupted may be about to read errno */
    while (write(waker->write_end, "", 1) < 0 && errno == EINTR)
        continue;
    errno = saved;
}

void ioloop_waker_close(struct waker *waker) {
    close(waker->read_end);
    close(waker->write_end);
}
