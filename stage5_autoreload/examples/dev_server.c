/* A server that reloads without failing a request. Two things make that so. The listening socket
 * stays open across execv, so new clients wait in its queue and are not refused. And the reload is
 * held until the clients that were already accepted have their replies. */
#include "autoreload.h"
#include "site.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static const char help[] = "Usage: dev_server [OPTION]... [PORT] FILE\n"
                           "Serve FILE on 127.0.0.1, and start again by execv when it or this "
                           "program changes.\n" SITE_OPTIONS_HELP "Example:\n"
                           "  dev_server 8000 index.html\n";

struct dev_server {
    struct site site;
    struct server *server;
    bool holding;
};

/* If the reload is still wanted, it happens in here, and this does not return. */
static void release_hold(void *arg) {
    struct dev_server *dev = arg;
    if (!dev->holding)
        return;
    dev->holding = false;
    autoreload_release();
}

/* A reload is called off if a file starts changing again, or if execv fails. */
static void on_reload(bool pending, void *arg) {
    struct dev_server *dev = arg;
    if (pending) {
        dev->holding = server_drain(dev->server, dev->site.drain_time, release_hold, dev) == 0;
        if (dev->holding)
            autoreload_hold();
    } else {
        server_resume(dev->server);
        release_hold(dev);
    }
}

static void serve(struct dev_server *dev, struct cli *cli, struct ioloop *loop) {
    int listener = autoreload_inherited_fd("listener");
    if (listener < 0)
        listener = server_listen(dev->site.port);
    if (listener < 0) {
        cli_fail_to_listen(cli, dev->site.port);
        return;
    }
    autoreload_set_listener(on_reload, dev);
    if (autoreload_keep_fd("listener", listener) == 0)
        dev->server = server_new(loop, listener, dev->site.timeout, site_respond, &dev->site);
    if (dev->server)
        cli_run_loop(cli, loop);
    else
        cli_fail(cli, "cannot serve", strerror(errno));
    server_free(dev->server);
    close(listener);
}

int main(int argc, char **argv) {
    struct dev_server dev = {0};
    struct cli cli = {.program = "dev_server", .help = help};
    if (!site_parse(&dev.site, &cli, argc, argv))
        return cli.status;

    struct ioloop *loop = cli_open_loop(&cli);
    if (!loop)
        return cli_close_loop(&cli, loop);

    /* Watch first and read second, or an edit between the two would go unseen. */
    if (autoreload_watch(dev.site.path) < 0)
        cli_refuse(&cli, dev.site.path, strerror(errno));
    else if (autoreload_start(loop, argv, dev.site.check_time) < 0)
        cli_fail(&cli, "cannot watch", strerror(errno));
    else if (site_load(&dev.site, &cli, autoreload_reloaded()))
        serve(&dev, &cli, loop);
    autoreload_stop();
    site_free(&dev.site);
    return cli_close_loop(&cli, loop);
}
