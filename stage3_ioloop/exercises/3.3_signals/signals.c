/* Exercise 3.3. README.md has the task. This runs the callback inside the signal handler. */
#include "signals.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

static struct catcher {
    ioloop_callback *callback;
    void *arg;
} catchers[SIGNALS_MAX];

static void on_signal(int number) {
    catchers[number].callback(catchers[number].arg);
}

int signals_add(struct ioloop *loop, int number, ioloop_callback *callback, void *arg) {
    (void)loop;
    catchers[number] = (struct catcher){callback, arg};
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigemptyset(&action.sa_mask);
    return sigaction(number, &action, NULL);
}

void signals_close(void) {
}
