/* mini_server, on the small loop and on the library. */
#include "client.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static struct served start_echo(struct command command) {
    if (valgrind_is_on())
        skip("a signal ends this server, with no chance to close anything");
    struct process *process = process_start(command);
    process_await_out(process, "\n", 1, "the server prints its port");
    expect_contains("the output", process->out.data, "listening on 127.0.0.1:", NULL);
    return (struct served){process, (int)strtol(strchr(process->out.data, ':') + 1, NULL, 10)};
}

static void expect_echo(int fd, const char *text) {
    struct buffer got = {0};
    net_send_text(fd, text);
    net_receive_until(fd, &got, text);
    expect_text("the echo", buffer_text(&got), text, "send may take only some of the bytes");
    buffer_free(&got);
}

/* Ends the client's half of the connection, and waits for the server to end the other half. */
static void leave(int fd) {
    shutdown(fd, SHUT_WR);
    expect_closed(&(struct client){.fd = fd}, "recv returns 0 when the client has closed");
    close(fd);
}

static const char *short_sends(void) {
    struct command command = EXAMPLE("0");
    command.preload = preload_path("stutter");
    command.env = ARGS("STUTTER_WHOLE_RECV=1");
    struct served server = start_echo(command);
    int silent = net_connect(server.port), rude = net_connect(server.port);
    net_send_text(rude, "never read");
    net_reset(rude);
    int fd = net_connect(server.port);
    expect_echo(fd, format("%send", repeated("0123456789", 1000)));
    expect_echo(silent, "at last");
    leave(fd);
    leave(silent);
    stop_serving(server);
    return OK;
}

/* The first client sends until every buffer on the way is full, and only then reads. Each echo
 * gives the server a turn, so after 100 failed sends in a row it has stopped reading from that
 * client. */
static const char *slow_reader(void) {
    struct served server = start_echo(EXAMPLE("0"));
    int slow = net_connect(server.port), other = net_connect(server.port);
    static const char block[65536];
    long sent = 0;
    for (int failures = 0; failures < 100;) {
        ssize_t put = send(slow, block, sizeof block, MSG_DONTWAIT | MSG_NOSIGNAL);
        failures = put < 0 ? failures + 1 : 0;
        sent += put < 0 ? 0 : put;
        expect_between("the bytes taken", sent, 0, 1 << 28, "stop reading while a send waits");
        expect_echo(other, "hello");
    }
    shutdown(slow, SHUT_WR);
    struct buffer got = {0};
    net_receive_all(slow, &got);
    expect_number("the bytes sent back", (long)got.size, sent, NULL);
    buffer_free(&got);
    leave(other);
    stop_serving(server);
    return OK;
}

static const char *idle(void) {
    double limit = scaled(0.5);
    struct served server = start_echo(EXAMPLE("--idle", format("%f", limit), "0"));
    int busy = net_connect(server.port);
    double began = seconds_now();
    int silent = net_connect(server.port);
    WAIT_UNTIL((expect_echo(busy, "busy"), net_readable(silent, 0)), "a close", NULL);
    expect_true(seconds_now() - began >= limit, "the timeout not to be early", NULL);
    expect_echo(busy, "the older client is still served");
    leave(busy);
    stop_serving(server);
    return OK;
}

static const char *no_descriptors(void) {
    struct command command = EXAMPLE("0");
    command.max_descriptors = 16;
    struct served server = start_echo(command);
    int fds[30];
    for (size_t i = 0; i < COUNT_OF(fds); i++)
        fds[i] = net_connect(server.port);
    for (size_t i = 0; i < COUNT_OF(fds); i++)
        expect_echo(fds[0], "each echo lets the server accept another client, until it is full");
    for (size_t i = 0; i < COUNT_OF(fds) - 1; i++)
        close(fds[i]);
    int last = net_connect(server.port);
    expect_echo(last, "it accepts again");
    stop_serving(server);
    return OK;
}

static const char *refusals(void) {
    expect_refusal(EXAMPLE(NULL), 2, "usage");
    for (const char *const *port = ARGS("", "--help", "65536", "-1", "80.5", "0x50"); *port; port++)
        expect_refusal(EXAMPLE(*port), 2, "PORT must be");
    for (const char *const *time = ARGS("", "0", "nan", "1,5", "1e3"); *time; time++)
        expect_refusal(EXAMPLE("--idle", *time, "0"), 2, "SEC must be");
    if (!valgrind_is_on()) /* this exit leaves the socket open */
        expect_refusal(EXAMPLE(format("%d", net_port(net_listen(AF_INET)))), 1, "cannot listen");
    return OK;
}

#define MINI_SERVER .mini = {[2] = OK}, .program = "mini_server"

const struct scenario mini_server[] = {
    {"echo-short-sends", "every byte comes back, though send takes few", short_sends, MINI_SERVER},
    {"echo-slow-reader", "a client that does not read delays no other", slow_reader, MINI_SERVER},
    {"echo-idle", "--idle drops a silent client, and keeps a busy one", idle, MINI_SERVER},
    {"echo-full", "clients wait while there is no descriptor", no_descriptors, MINI_SERVER},
    {"echo-refusals", "a bad argument or a busy port gets a message", refusals, MINI_SERVER},
    {0},
};
