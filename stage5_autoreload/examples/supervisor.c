/* A supervisor does nothing but wait: for its child to end, or for a signal to pass on. It needs no
 * event loop, because a child's end is a signal too, and sigwait waits for them all. */
#include "supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define ORDERS "SUPERVISED_SERVER" /* in the environment: "PID listener is_restart" */

bool supervisor_orders(struct orders *orders) {
    char *text = getenv(ORDERS);
    if (!text)
        return false;
    orders->supervisor = (pid_t)strtol(text, &text, 10);
    orders->listener = (int)strtol(text, &text, 10);
    orders->is_restart = strtol(text, &text, 10) != 0;
    return true;
}

/* The child has to watch the program's file, so a bare name is looked up as the shell did. */
static char *find_program(char *name) {
    static char path[PATH_MAX];
    for (const char *rest = getenv("PATH"); rest && !strchr(name, '/');) {
        int size = (int)strcspn(rest, ":");
        snprintf(path, sizeof path, "%.*s/%s", size > 0 ? size : 1, size > 0 ? rest : ".", name);
        if (access(path, X_OK) == 0)
            return path;
        rest = rest[size] ? rest + size + 1 : NULL;
    }
    return name;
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

static pid_t start_child(struct cli *cli, char **argv, struct orders orders, const sigset_t *mask) {
    char text[64];
    snprintf(text, sizeof text, "%ld %d %d", (long)orders.supervisor, orders.listener,
             orders.is_restart);
    pid_t child = setenv(ORDERS, text, true) == 0 ? fork() : -1;
    if (child != 0)
        return child;
    sigprocmask(SIG_SETMASK, mask, NULL);
    fcntl(orders.listener, F_SETFD, 0);
    execv(argv[0], argv);
    cli_say(cli, argv[0], strerror(errno));
    _exit(CLI_FAILED);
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
    argv[0] = find_program(argv[0]);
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
