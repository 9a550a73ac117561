/* This is the self-pipe trick. A signal can interrupt `malloc` or a thread that holds a lock, so
 * its handler does as little as it can, and the real work waits for a safe moment. The pipe turns
 * the signal into a readable descriptor, which a selector can wait for.
 *
 * As with the loop's waker, the byte only wakes the loop. The flags say what has happened, and that
 * is why a full pipe does no harm. Linux's `signalfd` and kqueue's `EVFILT_SIGNAL` do the same job
 * inside the kernel. */
#include "signals.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

static struct catcher {
    ioloop_callback *callback;
    void *arg;
    struct sigaction before;
    volatile sig_atomic_t has_come;
} catchers[SIGNALS_MAX];

static struct ioloop *the_loop; /* NULL while there is no pipe */
static int ends[2];

static void on_signal(int number) {
    int saved = errno;
    catchers[number].has_come = 1;
    while (write(ends[1], "", 1) < 0 && errno == EINTR)
        continue;
    errno = saved;
}

static void run_callbacks(int fd, unsigned events, void *arg) {
    (void)events, (void)arg;
    char bytes[4096];
    while (read(fd, bytes, sizeof bytes) > 0)
        continue;
    for (struct catcher *each = catchers; each < catchers + SIGNALS_MAX; each++) {
        if (each->has_come) {
            each->has_come = 0;
            each->callback(each->arg);
        }
    }
}

static int open_pipe(struct ioloop *loop) {
    if (pipe(ends) < 0)
        return -1;
    if (ioloop_prepare_fd(ends[0]) < 0 || ioloop_prepare_fd(ends[1]) < 0 ||
        ioloop_add_handler(loop, ends[0], IOLOOP_READ, run_callbacks, NULL) < 0) {
        close(ends[0]);
        close(ends[1]);
        return -1;
    }
    the_loop = loop;
    return 0;
}

int signals_add(struct ioloop *loop, int number, ioloop_callback *callback, void *arg) {
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigemptyset(&action.sa_mask);
    if ((!the_loop && open_pipe(loop) < 0) ||
        sigaction(number, &action, &catchers[number].before) < 0)
        return -1;
    catchers[number].callback = callback;
    catchers[number].arg = arg;
    return 0;
}

void signals_close(void) {
    if (!the_loop)
        return;
    for (int number = 0; number < SIGNALS_MAX; number++) { /* first, so that none uses the pipe */
        if (catchers[number].callback)
            sigaction(number, &catchers[number].before, NULL);
        catchers[number] = (struct catcher){0};
    }
    ioloop_remove_handler(the_loop, ends[0]);
    close(ends[0]);
    close(ends[1]);
    the_loop = NULL;
}
