/* A signal handler can run between any two instructions, even inside malloc, so it may do almost
 * nothing. This one stops the loop. Then main finishes as ordinary code, with nothing half done. */
#include "signals.h"

#include "printout.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_int caught; /* the signal that stopped the loop, or 0 */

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

/* Runs once a second after the signal. The program wants to print what it has before it ends, but
 * its reader may never read. The alarm also makes a blocked write return what it has written so
 * far. streams_progress counts those bytes only at the next alarm, so the first one only waits. */
static void die_if_output_is_stuck(int number) {
    static const char message[] =
        "interrupted, and the output is not being read: the rest is lost\n";
    static atomic_uint alarms, last_progress;
    (void)number;
    int error = errno;
    set_unless_ignored(SIGINT, SIG_DFL); /* from now on, another Ctrl-C ends the process at once */
    set_unless_ignored(SIGTERM, SIG_DFL);
    unsigned progress = streams_progress();
    bool errors_wait = stream_is_full(STDERR_FILENO);
    if (alarms++ > 0 && progress == last_progress &&
        (errors_wait || stream_is_full(STDOUT_FILENO))) {
        if (!errors_wait)
            stream_write(STDERR_FILENO, message, sizeof message - 1);
        kill(getpid(), caught);
    }
    last_progress = progress;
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
        raise(caught);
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

void signals_allow_alarm(bool wanted) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGALRM);
    pthread_sigmask(wanted ? SIG_UNBLOCK : SIG_BLOCK, &set, NULL);
}
