/* A signal handler can run between any two instructions, even inside malloc, so it may do almost
 * nothing. This one stops the loop. Then main winds down as ordinary code, with nothing half done.
 */
#include "program.h"

#include "lookup.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

static volatile sig_atomic_t caught;

static void stop_on_signal(int number) {
    caught = number;
    ioloop_stop(ioloop_instance());
}

/* A signal that was ignored at the start stays so: a shell does that for a background job. */
static void set_action(int number, void (*handler)(int), int flags) {
    struct sigaction action;
    if (sigaction(number, NULL, &action) < 0 || action.sa_handler == SIG_IGN)
        return;
    action = (struct sigaction){.sa_handler = handler, .sa_flags = flags};
    sigemptyset(&action.sa_mask);
    sigaction(number, &action, NULL);
}

struct ioloop *program_open(struct options *options) {
    struct ioloop *loop = ioloop_instance();
    if (!loop) {
        options_refuse(options, "cannot make the loop", ioloop_explain(errno));
        return NULL;
    }
    /* SA_RESTART lets a write to standard output finish. If that is stuck, SA_RESETHAND lets a
     * second Ctrl-C kill the process. */
    set_action(SIGINT, stop_on_signal, (int)(SA_RESTART | SA_RESETHAND));
    set_action(SIGTERM, stop_on_signal, SA_RESTART);
    return loop;
}

void program_run(struct ioloop *loop, struct options *options) {
    if (ioloop_start(loop) < 0)
        options_refuse(options, "the loop failed", strerror(errno));
}

int program_close(struct ioloop *loop, struct options *options, enum status status) {
    set_action(SIGINT, SIG_DFL, 0); /* first, so that no handler can use a closed loop */
    set_action(SIGTERM, SIG_DFL, 0);
    lookup_shutdown();
    ioloop_close(loop);
    options_free(options);
    /* An exit code would tell a shell script that the program chose to end, and the script would go
     * on to its next command. */
    if (caught)
        raise((int)caught);
    return (int)(options->status != STATUS_OK ? options->status : status);
}
