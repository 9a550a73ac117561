/* What an event loop is for: one thread that serves thousands of clients. This file says what to
 * reply. server.c accepts the clients, and connection.c talks to each. */
#include "cli.h"
#include "ioloop.h"
#include "server.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static const char help[] =
    "Usage: hello_server [OPTION]... [PORT]\n"
    "Answer GET and HEAD on 127.0.0.1 with a greeting; /delay/MS answers after MS milliseconds.\n"
    "PORT is 8000 by default, and 0 picks a free one.\n\n"
    "      --timeout SEC     a client's time to send a request or take a reply; default 60\n"
    "  -h, --help            print this\n\n"
    "Example:\n"
    "  hello_server 8000 &\n"
    "  curl http://127.0.0.1:8000/delay/500\n";

/* A sleep here would stop every client. So it returns the delay, and that becomes a timeout. */
static int64_t say_hello(const char *path, struct reply *reply, void *arg) {
    (void)arg;
    static const char greeting[] = "Hello, world\n";
    *reply = (struct reply){HTTP_OK, HTTP_PLAIN_TEXT, greeting, strlen(greeting)};
    return server_delay_for(path, reply);
}

static void serve(struct cli *cli, struct ioloop *loop, int port, int64_t timeout) {
    int listener = server_listen(port);
    if (listener < 0) {
        cli_fail_to_listen(cli, port);
        return;
    }
    struct server *server = server_new(loop, listener, timeout, say_hello, NULL);
    if (server)
        cli_run_loop(cli, loop);
    else
        cli_fail(cli, "cannot serve", strerror(errno));
    server_free(server);
    close(listener);
}

int main(int argc, char **argv) {
    int port = SERVER_PORT;
    int64_t timeout = SERVER_TIMEOUT;
    struct cli cli = {"hello_server", help, {{"timeout", .seconds = &timeout}}, .operands_max = 1};
    if (!cli_parse(&cli, argc, argv) ||
        (cli.operand_count == 1 && !cli_parse_port(&cli, cli.operands[0], &port)))
        return cli.status;

    struct ioloop *loop = cli_open_loop(&cli);
    if (loop)
        serve(&cli, loop, port, timeout);
    return cli_close_loop(&cli, loop);
}
