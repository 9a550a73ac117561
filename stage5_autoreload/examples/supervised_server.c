/* dev_server again, reloaded as Flask does it. The process that you start only supervises. Its
 * child serves on one thread and watches on another, and on a change exits with EXIT_RESTART:
 *
 *     supervisor.c:   start a child --> wait for it --> EXIT_RESTART? --> start another
 *     the loop:           `--> serve ............. finish up, exit
 *     the watcher:             `--> check, sleep, check --^
 *
 * The watcher does with a thread what autoreload.c does with a PeriodicCallback. Both leave the
 * decision to changes.c. */
#include "changes.h"
#include "signals.h"
#include "site.h"
#include "supervisor.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#define STUCK_TIME                                                                                 \
    (5 * IOLOOP_SECOND) /* past the drain time, after which the loop counts as stuck */

static const char help[] =
    "Usage: supervised_server [OPTION]... [PORT] FILE\n"
    "Serve FILE on 127.0.0.1 from a child process, and start another when FILE or this program\n"
    "changes.\n" SITE_OPTIONS_HELP "Example:\n"
    "  supervised_server 8000 index.html\n";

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

static int run_child(struct cli *cli, struct site *site, struct orders orders) {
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

int main(int argc, char **argv) {
    struct site site;
    struct cli cli = {.program = "supervised_server", .help = help};
    if (!site_parse(&site, &cli, argc, argv))
        return cli.status;
    struct orders orders;
    if (supervisor_orders(&orders))
        return run_child(&cli, &site, orders);

    /* The supervisor owns the socket, so that it stays open from one child to the next. */
    int listener = server_listen(site.port);
    if (listener >= 0)
        return supervise(&cli, argv, listener);
    cli_fail_to_listen(&cli, site.port);
    return cli.status;
}
