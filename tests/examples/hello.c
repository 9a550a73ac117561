/* hello_server: what it says to good requests and to bad ones. */
#include "client.h"

#include <string.h>
#include <sys/socket.h>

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
    struct served server = serve(EXAMPLE("0"));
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
    stop_serving(server);
    return OK;
}

static const char *delay(void) {
    struct served server = serve(EXAMPLE("0"));
    struct client waiting = client_open(server);
    net_send_text(waiting.fd, request_for("/delay/600000"));
    double start = seconds_now();
    expect_text("the body", get(server, "/delay/50").body, GREETING, "one delay holds up another");
    expect_true(seconds_now() - start >= 0.05, "no answer before the delay is over", NULL);
    expect_true(!net_readable(waiting.fd, 0), "no answer to the long delay yet", NULL);
    for (const char *const *path = ARGS("/delay/", "/delay/-1", "/delay/1x", "/delay/600001");
         *path; path++)
        expect_number(*path, get(server, *path).status, 400, NULL);
    stop_serving(server);
    return OK;
}

static const char *pipelined(void) {
    struct served server = serve(EXAMPLE("0"));
    struct client client = client_open(server);
    const char *three =
        format("%s%s%s", request_for("/delay/20"), request_for("/delay/x"), request_for("/"));
    net_send_text(client.fd, repeated(three, 2));
    shutdown(client.fd, SHUT_WR);
    for (int i = 0; i < 6; i++)
        expect_number(format("the status of reply %d", i + 1), client_read(&client).status,
                      i % 3 == 1 ? 400 : 200, "a quick reply has overtaken a slow one");
    expect_closed(&client, NULL);
    stop_serving(server);
    return OK;
}

/* Another client is served between the halves, and uses the buffer that they all share. */
static const char *split_request(void) {
    struct served server = serve(EXAMPLE("0"));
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
    stop_serving(server);
    return OK;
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
    struct served server = serve(EXAMPLE("0"));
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
    stop_serving(server);
    return OK;
}

static const char *similar_names(void) {
    struct served server = serve(EXAMPLE("0"));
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
    stop_serving(server);
    return OK;
}

static const char *with_curl(void) {
    if (!find_on_path("curl"))
        skip("curl is not installed");
    struct served server = serve(EXAMPLE("0"));
    const char *url = format("http://127.0.0.1:%d/", server.port);
    struct process *curl = process_run((struct command){
        .program = "curl",
        .args = ARGS("--disable", "-s", "--noproxy", "*", "-w", "%{num_connects}\n", url, url),
        .is_tool = true});
    expect_text("what curl printed", curl->out.data, GREETING "1\n" GREETING "0\n",
                "the second request should reuse the connection");
    stop_serving(server);
    return OK;
}

static const char *recorded_clients(void) {
    struct command command = EXAMPLE("0");
    const char *path = temp_path("run.json");
    command.env = ARGS(format("IOLOOP_RECORD=%s", path));
    struct served server = serve(command);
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
    {0},
};
