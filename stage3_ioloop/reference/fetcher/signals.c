/* A signal handler can run between any two instructions, even inside malloc, so it may do almost
 * nothing. This one stops the loop. Then main finishes as ordinary code, with nothing half done. */
#include "signals.h"

#include "streams.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

static volatile sig_atomic_t caught;

static void set_handler(int number, void (*handler)(int)) {
    struct sigaction action = {.sa_handler = handler};
    sigemptyset(&action.sa_mask);
    sigaction(number, &action, NULL);
}

/* A signal that was ignored at the start stays so: a shell does that for a background job. */
static void set_unless_ignored(int number, void (*handler)(int)) {
    struct sigaction before;
    if (sigaction(number, NULL, &before) == 0 && before.sa_handler != SIG_IGN)
        set_handler(number, handler);
}

/* The program wants to print what it has before it ends, but its reader may never read. */
static void die_if_output_is_stuck(int number) {
    (void)number;
    int error = errno;
    if (stream_is_full(STDOUT_FILENO) || stream_is_full(STDERR_FILENO)) {
        set_handler((int)caught, SIG_DFL);
        kill(getpid(), (int)caught);
    }
    alarm(1);
    errno = error;
}

static void stop_on_signal(int number) {
    if (!caught) {
        caught = number;
        set_handler(SIGALRM, die_if_output_is_stuck);
        alarm(1);
    }
    ioloop_stop(ioloop_instance());
}

struct ioloop *signals_open_loop(void) {
    struct ioloop *loop = ioloop_instance();
    if (loop) {
        set_unless_ignored(SIGINT, stop_on_signal);
        set_unless_ignored(SIGTERM, stop_on_signal);
    }
    return loop;
}

void signals_close_loop(struct ioloop *loop) {
    set_unless_ignored(SIGINT, SIG_DFL); /* first, so that no handler can use a closed loop */
    set_unless_ignored(SIGTERM, SIG_DFL);
    ioloop_close(loop);
    /* An exit code would tell a shell script that the program chose to end, and the script would go
     * on to its next command. */
    if (caught)
        raise((int)caught);
}

/* A new thread inherits the signal mask of the thread that makes it. */
int signals_start_thread(pthread_t *thread, void *(*body)(void *arg), void *arg) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(thread, NULL, body, arg);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}
