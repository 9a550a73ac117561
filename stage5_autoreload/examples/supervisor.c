/* A supervisor does nothing but wait: for its child to end, or for a signal to pass on. It needs no
 * event loop, because a child's end is a signal too, and sigwait waits for them all. */
#include "supervisor.h"

#include "executable.h"
#include "start_folder.h"
#include "whole_file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define ORDERS "SUPERVISED_SERVER" /* in the environment: "PID listener is_restart" */

enum { RETRY_MILLISECONDS = 20 };

bool supervisor_orders(struct orders *orders) {
    char *text = getenv(ORDERS);
    if (!text)
        return false;
    orders->supervisor = (pid_t)strtol(text, &text, 10);
    orders->listener = (int)strtol(text, &text, 10);
    orders->is_restart = strtol(text, &text, 10) != 0;
    return true;
}

static void do_nothing(int number) {
    (void)number;
}

/* A blocked signal stays pending until sigwait takes it, so none is lost between two children. */
static void block_signals(sigset_t *wanted, sigset_t *before) {
    const int passed_on[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigemptyset(wanted);
    for (size_t i = 0; i < sizeof passed_on / sizeof *passed_on; i++) {
        struct sigaction action;
        if (sigaction(passed_on[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(wanted, passed_on[i]);
    }
    signal(SIGCHLD, do_nothing); /* with no handler, some systems would discard it */
    sigaddset(wanted, SIGCHLD);
    sigprocmask(SIG_BLOCK, wanted, before);
}

/* Returns only if the program cannot be started now, with the reason. The start folder may have
 * been deleted and made again. If it is missing, the server can still answer 503. */
static const char *try_to_exec(char **argv) {
    const char *problem = ioloop_why_not_whole(ioloop_executable_path());
    if (problem)
        return problem;
    if (chdir(ioloop_start_folder()) < 0 && errno != ENOENT && errno != ENOTDIR && errno != EACCES)
        return strerror(errno);
    execv(ioloop_executable_path(), argv);
    return strerror(errno);
}

/* In a new child. A build may have begun since the last child looked, so wait for it to end.
 * Meanwhile, new clients wait in the listening socket's queue. */
static _Noreturn void exec_when_possible(struct cli *cli, char **argv, struct orders orders) {
    cli_say(cli, ioloop_executable_path(), try_to_exec(argv));
    if (orders.is_restart)
        cli_say(cli, ioloop_executable_path(), "waiting for the next build");
    while (orders.is_restart && getppid() == orders.supervisor) {
        poll(NULL, 0, RETRY_MILLISECONDS);
        try_to_exec(argv);
    }
    _exit(CLI_FAILED);
}

static pid_t start_child(struct cli *cli, char **argv, struct orders orders, const sigset_t *mask) {
    char text[64];
    snprintf(text, sizeof text, "%ld %d %d", (long)orders.supervisor, orders.listener,
             orders.is_restart);
    if (setenv(ORDERS, text, true) < 0 ||
        setenv(START_FOLDER_VARIABLE, ioloop_start_folder(), true) < 0)
        return -1;
    pid_t child = fork();
    if (child != 0)
        return child;
    sigprocmask(SIG_SETMASK, mask, NULL);
    fcntl(orders.listener, F_SETFD, 0);
    exec_when_possible(cli, argv, orders);
}

/* Returns how the child ended. Collecting that is also what keeps it from staying as a zombie. */
static int wait_for(pid_t child, const sigset_t *wanted, int *passed_on) {
    int status = 0, number;
    while (waitpid(child, &status, WNOHANG) == 0) {
        if (sigwait(wanted, &number) == 0 && number != SIGCHLD) {
            *passed_on = number;
            kill(child, number);
        }
    }
    return status;
}

int supervise(struct cli *cli, char **argv, int listener) {
    sigset_t wanted, before;
    block_signals(&wanted, &before);
    struct orders orders = {getpid(), listener, false};
    int status = 0, passed_on = 0;
    pid_t child;
    while ((child = start_child(cli, argv, orders, &before)) > 0) {
        status = wait_for(child, &wanted, &passed_on);
        if (passed_on || !WIFEXITED(status) || WEXITSTATUS(status) != EXIT_RESTART)
            break;
        orders.is_restart = true;
    }
    if (child < 0)
        cli_fail(cli, "cannot start the server", strerror(errno));
    else if (WIFSIGNALED(status) && !passed_on)
        cli_fail(cli, "the server died", strsignal(WTERMSIG(status)));
    else
        cli->status = WEXITSTATUS(status);

    close(listener);
    sigprocmask(SIG_SETMASK, &before, NULL);
    if (passed_on)
        raise(passed_on);
    return cli->status;
}
