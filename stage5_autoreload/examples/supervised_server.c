/* dev_server again, reloaded as Flask does it. The process that you start only supervises. Its
 * child serves on one thread and watches on another, and on a change exits with EXIT_RESTART:
 *
 *     the supervisor: start a child --> wait for it --> EXIT_RESTART? --> start another
 *     the loop:           `--> serve ............. finish up, exit
 *     the watcher:             `--> check, sleep, check --^
 *
 * The watcher does with a thread what autoreload.c does with a PeriodicCallback. Both leave the
 * decision to changes.c. */
#include "changes.h"
#include "executable.h"
#include "signals.h"
#include "site.h"
#include "start_folder.h"
#include "whole_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define STUCK_TIME (5 * IOLOOP_SECOND) /* a loop is stuck this long after the drain time */
#define ORDERS "SUPERVISED_SERVER"     /* in the environment: "PID listener is_restart" */

enum { EXIT_RESTART = 3, RETRY_MILLISECONDS = 20 };

static const char help[] =
    "Usage: supervised_server [OPTION]... [PORT] FILE\n"
    "Serve FILE on 127.0.0.1 from a child process, and start another when FILE or this program\n"
    "changes.\n" SITE_OPTIONS_HELP "Example:\n"
    "  supervised_server 8000 index.html\n";

/* What the supervisor tells a child. */
struct orders {
    pid_t supervisor;
    int listener;
    bool is_restart;
};

struct child {
    struct cli *cli;
    struct site *site;
    struct orders orders;
    struct ioloop *loop;
    struct server *server;
    struct changes changes; /* the watcher's, except while it waits for the loop's answer */
    int answers[2];         /* a pipe to the watcher: a byte means "go on", and a close "finish" */
};

/* ---- On the loop's thread, when a file has changed ---- */

static const char *changed_file(struct child *child) {
    return ioloop_changes_check(&child->changes, ioloop_time(child->loop));
}

/* Another edit or build may have begun while the last requests were being finished. */
static void exit_or_resume(void *arg) {
    struct child *child = arg;
    const char *changed = changed_file(child);
    if (changed)
        ioloop_changes_announce(&child->changes, changed);
    if (changed || write(child->answers[1], "", 1) < 0) {
        child->cli->status = EXIT_RESTART;
        ioloop_stop(child->loop);
    } else {
        server_resume(child->server);
    }
}

static void finish_up(void *arg) {
    struct child *child = arg;
    if (server_drain(child->server, child->site->drain_time, exit_or_resume, child) < 0)
        exit_or_resume(child);
}

/* ---- On the watcher's thread ---- */

enum answer { NO_ANSWER, GO_ON, FINISH };

/* Sleeps for `time`, or until the loop's thread answers. */
static enum answer await_answer(const struct child *child, int64_t time) {
    int64_t milliseconds = time > 0 ? time / IOLOOP_MILLISECOND + 1 : 0;
    struct pollfd answers = {.fd = child->answers[0], .events = POLLIN};
    if (poll(&answers, 1, milliseconds < INT_MAX ? (int)milliseconds : INT_MAX) <= 0)
        return NO_ANSWER;
    char byte;
    return read(answers.fd, &byte, 1) == 1 ? GO_ON : FINISH;
}

static int64_t time_to_next_check(const struct child *child) {
    int64_t soon = child->changes.check_again_at;
    return soon ? soon - ioloop_time(child->loop) : child->site->check_time;
}

/* Asks the loop to finish up. If the loop is stuck, this thread can still end the process. */
static enum answer ask_for_restart(struct child *child) {
    ioloop_add_callback(child->loop, finish_up, child);
    enum answer answer = await_answer(child, child->site->drain_time + STUCK_TIME);
    if (answer == NO_ANSWER)
        _exit(EXIT_RESTART);
    return answer;
}

static void *watch(void *arg) {
    struct child *child = arg;
    while (await_answer(child, time_to_next_check(child)) != FINISH) {
        if (getppid() != child->orders.supervisor) /* it has ended, so we must end too */
            ioloop_stop(child->loop);
        if (changed_file(child) && ask_for_restart(child) == FINISH)
            break;
    }
    return NULL;
}

/* ---- The child's life ---- */

static void serve(struct child *child) {
    struct site *site = child->site;
    if (!site_load(site, child->cli, child->orders.is_restart))
        return;
    child->server =
        server_new(child->loop, child->orders.listener, site->timeout, site_respond, site);
    if (child->server)
        cli_run_loop(child->cli, child->loop);
    else
        cli_fail(child->cli, "cannot serve", strerror(errno));
    server_free(child->server);
    site_free(site);
}

/* Watch first and read second, or an edit between the two would go unseen. Returns an errno value.
 */
static int watch_and_serve(struct child *child) {
    if (ioloop_changes_watch(&child->changes, child->site->path) < 0 ||
        ioloop_changes_watch_code(&child->changes) < 0 || pipe(child->answers) < 0)
        return errno;
    pthread_t watcher;
    int error = signals_start_thread(&watcher, watch, child);
    if (!error)
        serve(child);
    close(child->answers[1]);
    if (!error)
        pthread_join(watcher, NULL);
    close(child->answers[0]);
    return error;
}

static int run_child(struct cli *cli, struct site *site, char *text) {
    struct orders orders;
    orders.supervisor = (pid_t)strtol(text, &text, 10);
    orders.listener = (int)strtol(text, &text, 10);
    orders.is_restart = strtol(text, &text, 10) != 0;
    struct child child = {.cli = cli,
                          .site = site,
                          .orders = orders,
                          .loop = cli_open_loop(cli),
                          .changes.check_time = site->check_time};
    int error = child.loop ? watch_and_serve(&child) : 0;
    if (error)
        cli_fail(cli, "cannot watch", strerror(error));
    ioloop_changes_free(&child.changes);
    close(orders.listener);
    return cli_close_loop(cli, child.loop);
}

/* ---- The supervisor ----
 *
 * It does nothing but wait: for its child to end, or for a signal to pass on. It needs no event
 * loop, because a child's end is a signal too, and sigwait waits for them all. */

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

/* Runs children until one ends in any other way than EXIT_RESTART, and returns its exit code. After
 * a signal that it has passed on, this process dies by that signal too. */
static int supervise(struct cli *cli, char **argv, int listener) {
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

int main(int argc, char **argv) {
    struct site site;
    struct cli cli = {.program = "supervised_server", .help = help};
    if (!site_parse(&site, &cli, argc, argv))
        return cli.status;
    char *orders = getenv(ORDERS);
    if (orders)
        return run_child(&cli, &site, orders);

    /* The supervisor owns the socket, so that it stays open from one child to the next. */
    int listener = server_listen(site.port);
    if (listener >= 0)
        return supervise(&cli, argv, listener);
    cli_fail_to_listen(&cli, site.port);
    return cli.status;
}
