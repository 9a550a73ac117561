/* hello_server: slow clients, many clients, and too few descriptors. */
#include "client.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <unistd.h>

static struct served serve_impatiently(void) {
    return serve(EXAMPLE("0", "--timeout", format("%f", scaled(0.2))));
}

static const char *silent_and_trickling(void) {
    struct served server = serve_impatiently();
    struct client silent = client_open(server), trickling = client_open(server);
    net_send_text(trickling.fd, "GET / HTTP/1.1\r\n");
    WAIT_UNTIL(!net_send_text(trickling.fd, "A: b\r\n") || net_readable(trickling.fd, scaled(0.02)),
               "the server to give up", "each byte puts the deadline off");
    expect_number("the status", client_read(&trickling).status, 408, NULL);
    expect_closed(&trickling, NULL);
    expect_closed(&silent, NULL);
    stop_serving(server);
    return OK;
}

/* Sends requests and reads nothing, until the socket takes no more. Returns the bytes sent. With a
 * `patience` of 0 it goes on until the connection is dropped. */
static size_t flood(int fd, const char *request, double patience) {
    const char *batch = repeated(request, 1000);
    size_t sent = 0, size = strlen(batch);
    must(fcntl(fd, F_SETFL, O_NONBLOCK) == 0, "fcntl");
    double deadline = seconds_now() + scaled(4 * WATCHDOG_SECONDS);
    for (double last = seconds_now(); patience == 0 || seconds_now() < last + patience;) {
        ssize_t got = send(fd, batch + sent % size, size - sent % size, MSG_NOSIGNAL);
        if (got < 0 && errno != EAGAIN)
            break;
        if (got < 0) {
            watchdog_tick(deadline, "the server to drop a client that does not read", NULL);
            continue;
        }
        sent += (size_t)got;
        last = seconds_now();
    }
    return sent;
}

static const char *not_reading(void) {
    struct served server = serve_impatiently();
    struct client client = client_open(server);
    expect_true(flood(client.fd, request_for("/"), 0) > 0, "some requests to be taken", NULL);
    client_close(&client);
    stop_serving(server);
    return OK;
}

/* The replies fill every buffer on the way, so the server has to stop in the middle of one. */
static const char *short_writes(void) {
    struct served server = serve(EXAMPLE("0", "--timeout", "3600"));
    struct client client = client_open(server);
    const char *request = request_for(format("/%s", repeated("x", 40)));
    size_t requests = flood(client.fd, request, scaled(0.1)) / strlen(request);
    expect_number("the status that another client gets", get(server, "/").status, 200, NULL);

    shutdown(client.fd, SHUT_WR);
    net_receive_all(client.fd, &client.input);
    size_t size =
        (size_t)(strchr(strstr(client.input.data, "Hello"), '\n') + 1 - client.input.data);
    expect_number("the bytes of replies", (long)client.input.size, (long)(requests * size),
                  "after a short write, carry on from where it stopped");
    for (const char *end = client.input.data + size; requests-- > 0; end += size)
        expect_true(memcmp(end - 17, "\r\n\r\nHello, world\n", 17) == 0, "whole replies", NULL);
    client_close(&client);
    stop_serving(server);
    return OK;
}

/* The CPU time that a server takes for 96 KB of heads, when each recv brings it a few bytes. */
static double cost_of_trickling(int lines_in_a_head) {
    struct command command = EXAMPLE("0");
    command.preload = preload_path("stutter");
    struct served server = serve(command);
    struct client client = client_open(server);
    const char *head = format("GET / HTTP/1.1\r\nHost: test\r\n%s\r\n",
                              repeated("A: b\r\n", (size_t)lines_in_a_head));
    for (int lines = 0; lines < 16000; lines += lines_in_a_head) {
        net_send_text(client.fd, head);
        expect_number("the status", client_read(&client).status, 200, NULL);
    }
    client_close(&client);
    stop_serving(server);
    return server.process->cpu_seconds;
}

static const char *trickled_head(void) {
    double in_small_heads = cost_of_trickling(200), in_large_heads = cost_of_trickling(4000);
    expect_between("the cost of a byte in a large head, as a percentage of that in a small one",
                   (long)(100 * in_large_heads / in_small_heads), 0, 500,
                   "each piece makes it read the head again from the start");
    return OK;
}

/* The clients connect one at a time, and few have to wait, since macOS queues only 128. */
static const char *past_fd_setsize(void) {
    enum { SERVED_AT_ONCE = FD_SETSIZE - 30, CLIENTS = FD_SETSIZE + 30 };
    if (raise_descriptor_limit() < CLIENTS + 200)
        skip("there are not enough descriptors here");
    struct command command = EXAMPLE("0", "--timeout", "3600");
    command.env = ARGS("IOLOOP_BACKEND=select");
    struct served server = serve(command);
    static struct client clients[CLIENTS];
    for (int i = 0; i < CLIENTS; i++) {
        clients[i] = client_open(server);
        net_send_text(clients[i].fd, request_for("/"));
        if (i < SERVED_AT_ONCE)
            client_read(&clients[i]);
    }
    expect_true(!net_readable(clients[CLIENTS - 1].fd, 0.1), "the last client to wait", NULL);
    for (int i = 0; i < CLIENTS; i++) {
        if (i >= SERVED_AT_ONCE)
            expect_number("the status", client_read(&clients[i]).status, 200, NULL);
        client_close(&clients[i]);
    }
    stop_serving(server);
    return OK;
}

/* On Linux, accept is made to drop a client that it has no descriptor for, as it does on macOS. */
static const char *out_of_descriptors(void) {
    enum { CLIENTS = 50 };
    struct command command = EXAMPLE("0");
    command.max_descriptors = 32;
    command.preload = valgrind_is_on() ? NULL : stand_ins(); /* Valgrind drops it too */
    command.env = ARGS("LIKE_XNU=1", "IOLOOP_TRACE=1");
    struct served server = serve(command);
    struct client clients[CLIENTS];
    for (int i = 0; i < CLIENTS; i++) {
        clients[i] = client_open(server);
        net_send_text(clients[i].fd, request_for("/"));
    }
    sleep_seconds(0.4);
    expect_true(!net_readable(clients[CLIENTS - 1].fd, 0), "the last client to have to wait", NULL);
    for (int i = 0; i < CLIENTS; i++) {
        expect_number("the status", client_read(&clients[i]).status, 200, NULL);
        client_close(&clients[i]);
    }
    expect_number("the status afterwards", get(server, "/").status, 200, NULL);
    stop_serving(server);
    long pauses = (long)((server.process->ended - server.process->started) / 0.02);
    expect_between("the calls of the listener's handler",
                   occurrences(server.process->err.data, "accept_clients ("), 1,
                   2 * (pauses + CLIENTS), "the listener stays readable, and the loop spins");
    return OK;
}

/* Each makes one request, and then stays connected until the test exits. */
static struct served serve_idle_crowd(long crowd) {
    if (raise_descriptor_limit() < crowd + 200 || valgrind_is_on())
        skip("there are not enough descriptors here");
    struct served server = serve(EXAMPLE("0", "--timeout", "3600"));
    get(server, "/");
    long before = proc_status(server.process->pid, "RssAnon");
    int first = -1;
    for (long i = 0; i < crowd; i++) {
        struct client client = client_open(server);
        net_send_text(client.fd, request_for("/"));
        expect_number("the status", client_read(&client).status, 200, NULL);
        buffer_free(&client.input);
        first = i == 0 ? client.fd : first;
    }
    expect_true(!net_readable(first, 0), "the first connection to be open still", NULL);
    long bytes = (proc_status(server.process->pid, "RssAnon") - before) * 1024 / crowd;
    if (before >= 0 && !is_instrumented())
        expect_between("the bytes for each idle connection", bytes, 1, 400, "it keeps a buffer");
    return server;
}

static const char *idle_crowd(void) {
    stop_serving(serve_idle_crowd(10000));
    return OK;
}

static const char *wrk_in_a_crowd(void) {
    if (!find_on_path("wrk"))
        skip("wrk is not installed");
    struct served server = serve_idle_crowd(10000);
    const char *url = format("http://127.0.0.1:%d/", server.port);
    struct process *wrk = process_run((struct command){
        .program = "wrk", .args = ARGS("-t1", "-c50", "-d3s", url), .is_tool = true});
    expect_exit(wrk, 0, NULL);
    expect_contains("wrk's report", wrk->out.data, "Requests/sec", NULL);
    expect_lacks("wrk's report", wrk->out.data, "Socket errors", NULL);
    expect_lacks("wrk's report", wrk->out.data, "Non-2xx", NULL);
    printf("%s", wrk->out.data);
    stop_serving(server);
    return OK;
}

#define HELLO ON_STAGE(3, OK), .program = "hello_server"

const struct scenario hello_limits[] = {
    {"slow-clients", "silent and trickling clients are dropped", silent_and_trickling, HELLO},
    {"not-reading", "so is one that reads no replies", not_reading, HELLO},
    {"short-writes", "one that reads them late gets every byte", short_writes, HELLO},
    {"out-of-descriptors", "50 clients under ulimit -n 32 are all served, with no spinning",
     out_of_descriptors, HELLO},
    {"past-fd-setsize", "on select, clients past FD_SETSIZE wait their turn", past_fd_setsize,
     HELLO},
    {"trickled-head", "a head that arrives in pieces is read only once", trickled_head, HELLO},
    {"idle-crowd", "10,000 idle connections are held, with no buffer for each", idle_crowd, HELLO},
    {"wrk-in-a-crowd", "wrk sees no error meanwhile", wrk_in_a_crowd, HELLO, .is_slow = true},
    {0},
};
