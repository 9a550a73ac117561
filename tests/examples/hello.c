/* hello_server: what it says to good requests and to bad ones, and how it bears a load. */
#include "client.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <unistd.h>

#define GREETING "Hello, world\n"
#define HOST "Host: test\r\n"
#define CODING(list) "Transfer-Encoding: " list "\r\n"

static const char *command_line(void) {
    expect_help();
    expect_refusal(EXAMPLE("80x"), 2, "PORT");
    expect_refusal(EXAMPLE("65536"), 2, "PORT");
    expect_refusal(EXAMPLE("0", "--timeout", "0"), 2, "--timeout");
    expect_refusal(EXAMPLE(format("%d", net_port(net_listen(AF_INET)))), 1, "cannot listen");
    return OK;
}

static const char *keep_alive(void) {
    struct served server = start_listening(EXAMPLE("0"));
    struct client client = client_open(server);
    for (int i = 0; i < 3; i++) {
        net_send_text(client.fd, "HEAD / HTTP/1.1\r\n" HOST "\r\n");
        expect_contains("the head", client_read_head(&client).head, "Content-Length: 13\r\n", NULL);
        net_send_text(client.fd, request_for("/any?thing"));
        expect_text("the body", client_read(&client).body, GREETING, "HEAD must get no body");
    }
    net_send_text(client.fd, "GET / HTTP/1.1\r\n" HOST "Connection: TE, Close\r\n\r\n");
    expect_contains("the head", client_read(&client).head, "Connection: close\r\n", NULL);
    expect_closed(&client, NULL);

    expect_case("HTTP/1.0, and a target with a host in it");
    client = client_open(server);
    net_send_text(client.fd, "GET http://test HTTP/1.0\n\n");
    expect_text("the body", client_read(&client).body, GREETING, NULL);
    expect_closed(&client, NULL);
    return stop_serving(server);
}

static const char *delay(void) {
    struct served server = start_listening(EXAMPLE("0"));
    struct client waiting = client_open(server);
    net_send_text(waiting.fd, request_for("/delay/600000"));
    double start = seconds_now();
    expect_text("the body", get(server, "/delay/50").body, GREETING, "one delay holds up another");
    expect_true(seconds_now() - start >= 0.05, "no answer before the delay is over", NULL);
    expect_true(!net_readable(waiting.fd, 0), "no answer to the long delay yet", NULL);
    for (const char *const *path = ARGS("/delay/", "/delay/-1", "/delay/1x", "/delay/600001");
         *path; path++)
        expect_number(*path, get(server, *path).status, 400, NULL);
    return stop_serving(server);
}

static const char *pipelined(void) {
    struct served server = start_listening(EXAMPLE("0"));
    struct client client = client_open(server);
    const char *three =
        format("%s%s%s", request_for("/delay/20"), request_for("/delay/x"), request_for("/"));
    net_send_text(client.fd, repeated(three, 2));
    shutdown(client.fd, SHUT_WR);
    for (int i = 0; i < 6; i++)
        expect_number(format("the status of reply %d", i + 1), client_read(&client).status,
                      i % 3 == 1 ? 400 : 200, "a quick reply has overtaken a slow one");
    expect_closed(&client, NULL);
    return stop_serving(server);
}

/* Another client is served between the halves, and uses the buffer that they all share. */
static const char *split_request(void) {
    struct served server = start_listening(EXAMPLE("0"));
    struct client client = client_open(server);
    const char *request = request_for("/split");
    for (size_t cut = 1; cut < strlen(request); cut++) {
        expect_case("cut after %zu bytes", cut);
        net_send(client.fd, request, cut);
        get(server, "/delay/other");
        net_send_text(client.fd, request + cut);
        expect_text("the body", client_read(&client).body, GREETING, NULL);
    }
    client_close(&client);
    return stop_serving(server);
}

static const char *bad_requests(void) {
    const char *padding = repeated("x", 9000);
    const struct {
        int status;
        const char *request;
    } cases[] = {
        {400, "nonsense\r\n"},
        {400, "\x16\x03\x01"}, /* how TLS begins */
        {400, "GET / HTTP/1.1\r\n\r\n"},
        {400, "GET nowhere HTTP/1.1\r\n" HOST "\r\n"},
        {400, "GET / HTTP/1.1\r\n" HOST HOST "\r\n"},
        {400, "GET / HTTP/1.1\r\n" HOST "Name : value\r\n\r\n"},
        {400, "GET / HTTP/1.1\r\n" HOST "Content-Length: -1\r\n\r\n"},
        {400, "GET / HTTP/1.1\r\n" HOST "Transfer-Encoding: gzip\r\n\r\n"},
        {400, "GET / HTTP/1.1\r\n" HOST "Content-Length junk: 0\r\n\r\n"},
        {400, "GET / HTTP/1.1\r\n" HOST "Name: a\rb\r\n\r\n"},
        {400, "GET / HTTP/1.1\r\n" HOST CODING("chunked, gzip") "\r\n"},
        {400, "GET / HTTP/1.1\r\n" HOST CODING("chunkedx") "\r\n"},
        {411, "GET / HTTP/1.1\r\n" HOST CODING("Chunked, ,") "\r\n"},
        {501, "GET / HTTP/1.1\r\n" HOST CODING("gzip, chunked") "\r\n"},
        {501, "GET / HTTP/1.1\r\n" HOST CODING("gzip") CODING("chunked") "\r\n"},
        {405, "POST / HTTP/1.1\r\n" HOST "Content-Length: 2\r\n\r\nhi"},
        {411, "GET / HTTP/1.1\r\n" HOST "Transfer-Encoding: chunked\r\n\r\n0\r\n\r\n"},
        {413, format("GET / HTTP/1.1\r\n" HOST "Content-Length: 30\r\n\r\n%s", request_for("/"))},
        {414, request_for(format("/%s", padding))},
        {431, format("GET / HTTP/1.1\r\nName: %s\r\n", padding)},
        {431, format("GET / HTTP/1.1\r\n%s", repeated("Name: value\r\n", 9000))},
        {501, "BREW / HTTP/1.1\r\n" HOST "\r\n"},
        {505, "GET / HTTP/2.0\r\n" HOST "\r\n"},
    };
    struct served server = start_listening(EXAMPLE("0"));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_case("%.100s", escaped(cases[i].request, strlen(cases[i].request)));
        struct client client = client_open(server);
        net_send_text(client.fd, cases[i].request);
        struct answer answer = client_read(&client);
        expect_number("the status", answer.status, cases[i].status, NULL);
        if (answer.status == 405)
            expect_contains("the head", answer.head, "\r\nAllow: GET, HEAD\r\n", NULL);
        expect_closed(&client, "nothing after a bad request can be trusted");
    }
    return stop_serving(server);
}

static const char *similar_names(void) {
    struct served server = start_listening(EXAMPLE("0"));
    struct client client = client_open(server);
    for (const char *const *header =
             ARGS("Content-Length-X: 1", "X-Content-Length: 1", "Transfer-Encodings: chunked",
                  "Hostname: other", "Connections: close", "Connection: closed");
         *header; header++) {
        net_send_text(client.fd, format("GET / HTTP/1.1\r\n" HOST "%s\r\n\r\n", *header));
        struct answer answer = client_read(&client);
        expect_number(*header, answer.status, 200, NULL);
        expect_lacks(*header, answer.head, "close", NULL);
    }
    client_close(&client);
    return stop_serving(server);
}

static const char *with_curl(void) {
    if (!find_on_path("curl"))
        skip("curl is not installed");
    struct served server = start_listening(EXAMPLE("0"));
    const char *url = format("http://127.0.0.1:%d/", server.port);
    struct process *curl = process_run((struct command){
        .program = "curl",
        .args = ARGS("--disable", "-s", "--noproxy", "*", "-w", "%{num_connects}\n", url, url),
        .is_tool = true});
    expect_text("what curl printed", curl->out.data, GREETING "1\n" GREETING "0\n",
                "the second request should reuse the connection");
    return stop_serving(server);
}

static const char *recorded_clients(void) {
    if (valgrind_is_on())
        skip("the server ends by a signal, so its recording is still open");
    struct command command = EXAMPLE("0");
    const char *path = temp_path("run.json");
    command.env = ARGS(format("IOLOOP_RECORD=%s", path));
    struct served server = start_listening(command);
    for (int i = 1; i <= 3; i++) {
        get(server, format("/%d", i));
        WAIT_UNTIL(occurrences(file_text(path), "\"text\":\"closes") == i, "a close", NULL);
    }
    stop_serving(server);
    const char *const *steps =
        ARGS("reads a request for /2", "has sent the reply, with status 200",
             "finds that the client has hung up", "client_is_ready", "time_is_up");
    for (; *steps; steps++)
        expect_contains("the recording", file_text(path),
                        format("%s\",\"label\":\"client 2, port ", *steps), NULL);
    return OK;
}

/* ---- Slow clients, many clients, and too few descriptors ---- */

static struct served serve_impatiently(void) {
    return start_listening(EXAMPLE("0", "--timeout", format("%f", scaled(0.2))));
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
    return stop_serving(server);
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
    return stop_serving(server);
}

/* The replies fill every buffer on the way, so the server has to stop in the middle of one. */
static const char *short_writes(void) {
    struct served server = start_listening(EXAMPLE("0", "--timeout", "3600"));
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
    return stop_serving(server);
}

/* The CPU time that a server takes for 96 KB of heads, when each recv brings it a few bytes. */
static double cost_of_trickling(int lines_in_a_head) {
    struct command command = EXAMPLE("0");
    command.preload = preload_path("stutter");
    struct served server = start_listening(command);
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
    struct served server = start_listening(command);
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
    return stop_serving(server);
}

/* On Linux, accept is made to drop a client that it has no descriptor for, as it does on macOS. */
static const char *out_of_descriptors(void) {
    enum { CLIENTS = 50 };
    struct command command = EXAMPLE("0");
    command.max_descriptors = 32;
    command.preload = valgrind_is_on() ? NULL : stand_ins(); /* Valgrind drops it too */
    command.env = ARGS("LIKE_XNU=1", "IOLOOP_TRACE=1");
    struct served server = start_listening(command);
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
    struct served server = start_listening(EXAMPLE("0", "--timeout", "3600"));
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
    return stop_serving(serve_idle_crowd(10000));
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
    return stop_serving(server);
}

#define HELLO ON_STAGE(3, OK), .program = "hello_server"

const struct scenario hello[] = {
    {"hello-usage", "--help, a bad port and a port in use", command_line, HELLO},
    {"keep-alive", "GET and HEAD share a connection, until one asks to close", keep_alive, HELLO},
    {"delay", "/delay/MS is never early, and holds up nobody else", delay, HELLO},
    {"pipelined", "pipelined requests are answered in order", pipelined, HELLO},
    {"split-request", "a request may be cut at any byte", split_request, HELLO},
    {"bad-requests", "malformed, oversized and unsupported ones get their status", bad_requests,
     HELLO},
    {"similar-names", "only the exact name is that header", similar_names, HELLO},
    {"recorded-clients", "a recording tells clients, requests and hang-ups apart", recorded_clients,
     HELLO},
    {"with-curl", "curl gets two greetings on one connection", with_curl, HELLO},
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
