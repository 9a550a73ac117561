/* Runs the scenarios for the programs in the stages' examples/ folders, and gives them a small
 * blocking HTTP client, which knows only replies with a Content-Length. */
#include "client.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void expect_refusal(struct command command, int code, const char *part) {
    struct process *run = process_run(command);
    expect_exit(run, code, NULL);
    expect_contains("the message", run->err.data, part, "it does not name the cause");
    expect_text("the output", run->out.data, "", NULL);
}

void expect_help(void) {
    struct process *run = process_run(EXAMPLE("--help"));
    expect_exit(run, 0, NULL);
    expect_contains("the help", run->out.data, "Usage: ", NULL);
    expect_contains("the help", run->out.data, "Example:", NULL);
    expect_refusal(EXAMPLE("--no-such-option"), 2, "--no-such-option");
}

const char *stand_ins(void) {
    return STAND_INS[0] ? STAND_INS : NULL;
}

const char *stop_serving(struct served server) {
    expect_true(process_is_running(server.process), "the server to be running still", NULL);
    process_signal(server.process, SIGTERM);
    expect_death_by(server.process, SIGTERM, NULL);
    return OK;
}

struct client client_open(struct served server) {
    struct client client = {.fd = net_connect(server.port)};
    must(client.fd >= 0, "connect to the server");
    return client;
}

void client_close(struct client *client) {
    close(client->fd);
    buffer_free(&client->input);
}

const char *request_for(const char *path) {
    return format("GET %s HTTP/1.1\r\nHost: test\r\n\r\n", path);
}

static const char *consume(struct client *client, size_t size) {
    while (client->input.size < size)
        expect_true(net_receive(client->fd, &client->input), "a whole body", "it closed early");
    char *taken = arena_alloc(size + 1);
    memcpy(taken, client->input.data, size);
    client->input.size -= size;
    memmove(client->input.data, client->input.data + size, client->input.size + 1);
    return taken;
}

struct answer client_read_head(struct client *client) {
    expect_true(net_receive_until(client->fd, &client->input, "\r\n\r\n"), "a reply",
                "the server closed the connection");
    const char *end = strstr(client->input.data, "\r\n\r\n") + 4;
    struct answer answer = {.head = consume(client, (size_t)(end - client->input.data)),
                            .body = ""};
    expect_text("the reply's start", format("%.9s", answer.head), "HTTP/1.1 ", NULL);
    answer.status = (int)strtol(answer.head + 9, NULL, 10);
    return answer;
}

struct answer client_read(struct client *client) {
    static const char header[] = "\r\nContent-Length: ";
    struct answer answer = client_read_head(client);
    expect_contains("the head", answer.head, header, NULL);
    answer.body = consume(client, strtoul(strstr(answer.head, header) + strlen(header), NULL, 10));
    return answer;
}

void expect_closed(struct client *client, const char *cause) {
    net_receive_all(client->fd, &client->input);
    expect_text("what came before the close", client->input.data, "", cause);
    client_close(client);
}

struct answer get(struct served server, const char *path) {
    struct client client = client_open(server);
    net_send_text(client.fd, request_for(path));
    struct answer answer = client_read(&client);
    client_close(&client);
    return answer;
}

int main(int argc, char **argv) {
    static const struct scenario_group groups[] = {
        {"fetchers", fetchers},       {"hello", hello}, {"sweep", sweep}, {"reloading", reloading},
        {"mini-server", mini_server}, {NULL, NULL},
    };
    return run_scenarios(argc, argv, groups);
}
