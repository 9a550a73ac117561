/* Exercise 3.3, another way. Each signal has a pipe to itself, so there are no flags. */
#include "signals.h"

#include <errno.h>
#include <signal.h>

static struct catcher {
    struct ioloop *loop; /* NULL if the signal has not been added */
    ioloop_callback *callback;
    void *arg;
    struct sigaction before;
    int ends[2];
} catchers[SIGNALS_MAX];

static void on_signal(int number) {
    int saved = errno;
    write(catchers[number].ends[1], "", 1);
    errno = saved;
}

static void on_readable(int fd, unsigned events, void *arg) {
    (void)events;
    const struct catcher *catcher = arg;
    char bytes[512];
    if (read(fd, bytes, sizeof bytes) > 0)
        catcher->callback(catcher->arg);
}

static void close_pipe(struct catcher *catcher) {
    int saved = errno;
    ioloop_remove_handler(catcher->loop, catcher->ends[0]);
    close(catcher->ends[0]);
    close(catcher->ends[1]);
    catcher->loop = NULL;
    errno = saved;
}

int signals_add(struct ioloop *loop, int number, ioloop_callback *callback, void *arg) {
    struct catcher *catcher = &catchers[number];
    if (pipe(catcher->ends) < 0)
        return -1;
    catcher->loop = loop;
    catcher->callback = callback;
    catcher->arg = arg;
    struct sigaction action = {.sa_handler = on_signal};
    sigfillset(&action.sa_mask);
    if (ioloop_prepare_fd(catcher->ends[0]) == 0 && ioloop_prepare_fd(catcher->ends[1]) == 0 &&
        ioloop_add_handler(loop, catcher->ends[0], IOLOOP_READ, on_readable, catcher) == 0 &&
        sigaction(number, &action, &catcher->before) == 0)
        return 0;
    close_pipe(catcher);
    return -1;
}

void signals_close(void) {
    for (int number = 1; number < SIGNALS_MAX; number++) {
        if (catchers[number].loop) {
            sigaction(number, &catchers[number].before, NULL);
            close_pipe(&catchers[number]);
        }
    }
}
