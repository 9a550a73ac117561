/* An echo server on chapter 3's loop. It sends back to each client whatever that client sends. */
#define _DEFAULT_SOURCE 1 /* ask for POSIX as well as standard C */
#include "../mini_loop.h"

#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

struct client {
    int fd;
    long timeout; /* its handle, or 0 */
    char bytes[4096];
    size_t size, sent; /* how many bytes there are to send back, and how many of them have gone */
};

static int listener;
static double idle_time; /* or 0 for no limit */

static handler_function acceptable, readable, writable;

static void drop(void *arg) {
    struct client *client = arg;
    remove_timeout(client->timeout);
    remove_handler(client->fd);
    close(client->fd);
    free(client);
}

static void restart_timeout(struct client *client) {
    remove_timeout(client->timeout);
    if (idle_time > 0)
        client->timeout = add_timeout(now() + idle_time, drop, client);
}

static void start_accepting(void *unused) {
    (void)unused;
    add_handler(listener, READ, acceptable, NULL);
}

/* A listening socket is readable when a connection is waiting in its queue. */
static void acceptable(int fd, unsigned event, void *arg) {
    (void)event, (void)arg;
    int client_fd = accept(fd, NULL, NULL);
    if (client_fd < 0 && (errno == EMFILE || errno == ENFILE)) { /* no descriptor is free */
        remove_handler(fd); /* the listener stays readable, so the loop would spin */
        add_timeout(now() + 0.1, start_accepting, NULL);
    }
    if (client_fd < 0)
        return;
    struct client *client = calloc(1, sizeof *client);
    if (!client || prepare_fd(client_fd) < 0) {
        warn("cannot serve a client");
        close(client_fd);
        free(client);
        return;
    }
    client->fd = client_fd;
    add_handler(client_fd, READ, readable, client);
    restart_timeout(client);
}

static void readable(int fd, unsigned event, void *arg) {
    (void)event;
    struct client *client = arg;
    ssize_t got = recv(fd, client->bytes, sizeof client->bytes, 0);
    if (got > 0) {
        client->size = (size_t)got;
        client->sent = 0;
        restart_timeout(client);
        remove_handler(fd);
        add_handler(fd, WRITE, writable, client);
    } else if (got == 0 || (errno != EAGAIN && errno != EINTR)) {
        drop(client);
    }
}

/* send may take only some of the bytes. The loop then calls again when there is more room. */
static void writable(int fd, unsigned event, void *arg) {
    (void)event;
    struct client *client = arg;
    ssize_t put = send(fd, client->bytes + client->sent, client->size - client->sent, MSG_NOSIGNAL);
    if (put < 0) {
        if (errno != EAGAIN && errno != EINTR)
            drop(client);
        return;
    }
    client->sent += (size_t)put;
    restart_timeout(client);
    if (client->sent == client->size) {
        remove_handler(fd);
        add_handler(fd, READ, readable, client);
    }
}

/* Only programs on this machine can connect. With port 0, the kernel chooses a free port. */
static void listen_on(uint16_t port) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(port)};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    socklen_t size = sizeof address;
    int yes = 1; /* SO_REUSEADDR lets a server use a port again as soon as the last one has ended */
    listener = socket(AF_INET, SOCK_STREAM, 0);
    if (listener < 0 || prepare_fd(listener) < 0 ||
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) < 0)
        err(1, "cannot make a socket");
    if (bind(listener, (struct sockaddr *)&address, size) < 0 || listen(listener, SOMAXCONN) < 0)
        err(1, "cannot listen on port %d", port);
    if (getsockname(listener, (struct sockaddr *)&address, &size) < 0)
        err(1, "cannot find out the port");
    printf("listening on 127.0.0.1:%d\n", ntohs(address.sin_port));
    fflush(stdout);
}

/* ---- The command line ---- */

/* Returns -1 unless the text is a number, and has only `allowed` characters. */
static double read_number(const char *text, const char *allowed) {
    char *end;
    double number = strtod(text, &end);
    return *text && !*end && !text[strspn(text, allowed)] ? number : -1;
}

int main(int argc, char **argv) {
    bool has_idle = argc == 4 && strcmp(argv[1], "--idle") == 0;
    if (argc != 2 && !has_idle)
        errx(2, "usage: [--idle SEC] PORT");
    idle_time = has_idle ? read_number(argv[2], "0123456789.") : 0;
    if (has_idle && (idle_time < 0.001 || idle_time > 1e6))
        errx(2, "SEC must be a number from 0.001 to 1000000");
    double port = read_number(argv[argc - 1], "0123456789");
    if (port < 0 || port > 65535)
        errx(2, "PORT must be a whole number from 0 to 65535\nusage: [--idle SEC] PORT");
    if (fcntl(STDOUT_FILENO, F_GETFD) < 0 || fcntl(STDERR_FILENO, F_GETFD) < 0)
        errx(1, "standard output or error is closed"); /* a socket would get its number */
    listen_on((uint16_t)port);
    start_accepting(NULL);
    start(); /* nothing calls stop, so it returns only if it fails */
    err(1, "cannot wait");
}
