/* dev_server again, reloaded as Flask does it. The process that you start only supervises. Its
 * child serves on one thread and watches on another, and on a change exits with EXIT_RESTART:
 *
 *     supervisor.c:   start a child --> wait for it --> EXIT_RESTART? --> start another
 *     this file:          `--> serve ............ finish up, exit
 *     watcher.c:               `--> look, sleep, look --^
 */
#include "site.h"
#include "supervisor.h"
#include "watcher.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static const char help[] =
    "Usage: supervised_server [OPTION]... [PORT] FILE\n"
    "Serve FILE on 127.0.0.1 from a child process, and start another when FILE or this program\n"
    "changes.\n" SITE_OPTIONS_HELP "Example:\n"
    "  supervised_server 8000 index.html\n";

struct child {
    struct cli *cli;
    struct site *site;
    struct ioloop *loop;
    struct server *server;
    struct watcher watcher;
};

/* Another edit or build may have begun while the last requests were being finished. */
static void exit_or_resume(void *arg) {
    struct child *child = arg;
    if (watcher_confirm(&child->watcher)) {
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

static void serve(struct child *child, struct orders orders) {
    struct site *site = child->site;
    if (!site_load(site, child->cli, orders.is_restart))
        return;
    child->server = server_new(child->loop, orders.listener, site->timeout, site_respond, site);
    if (child->server)
        cli_run_loop(child->cli, child->loop);
    else
        cli_fail(child->cli, "cannot serve", strerror(errno));
    server_free(child->server);
    site_free(site);
}

static int run_child(struct cli *cli, struct site *site, struct orders orders) {
    struct child child = {.cli = cli, .site = site, .loop = cli_open_loop(cli)};
    child.watcher = (struct watcher){.loop = child.loop,
                                     .page = site->path,
                                     .check_time = site->check_time,
                                     .supervisor = orders.supervisor,
                                     .changed = finish_up,
                                     .arg = &child,
                                     .patience = site->drain_time + 5 * IOLOOP_SECOND};
    if (child.loop && watcher_start(&child.watcher) == 0) { /* watch first, and read second */
        serve(&child, orders);
        watcher_stop(&child.watcher);
    } else if (child.loop) {
        cli_fail(cli, "cannot watch", strerror(errno));
    }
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
