/* The listening socket. It is readable when a client is waiting to be accepted, so to the loop it
 * is one more descriptor with a handler. */
#include "server.h"

#include "labels.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <unistd.h>

enum { ACCEPTS_PER_TURN = 64 }; /* so that a crowd of new clients cannot hold up the old ones */
enum { LONGEST_DELAY_MS = 600 * 1000 };
#define PAUSE_TIME (20 * IOLOOP_MILLISECOND)
#define DRAIN_CHECK_TIME IOLOOP_MILLISECOND

struct server {
    struct ioloop *loop;
    int listener;
    struct connections connections;
    ioloop_timeout timeout; /* while not accepting: the end of a pause, or a drain's next check */
    bool takes_high_fds;    /* the loop has taken a descriptor of FD_SETSIZE or more */
    int64_t drain_deadline;
    ioloop_callback *drained;
    void *drained_arg;
};

/* ---- Listening ---- */

int server_listen(int port) {
    /* Each client takes a descriptor, and the usual limit of 1,024 is only a default. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});

    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    if (fd < 0)
        return -1;
    /* Without SO_REUSEADDR, the last run's closed connections would hold the port for a minute.
     * listen cuts the length of the queue down to the most that the system allows: by default,
     * 4,096 on Linux and 128 on macOS. */
    if (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(fd, (struct sockaddr *)&address, sizeof address) == 0 && listen(fd, INT_MAX) == 0 &&
        ioloop_prepare_fd(fd) == 0)
        return fd;
    int error = errno;
    close(fd);
    errno = error;
    return -1;
}

/* ---- Accepting ---- */

static void stop_accepting(struct server *server) {
    ioloop_remove_timeout(server->loop, server->timeout);
    ioloop_update_handler(server->loop, server->listener, 0);
}

static void start_accepting(void *arg) {
    struct server *server = arg;
    if (ioloop_update_handler(server->loop, server->listener, IOLOOP_READ) < 0)
        server->timeout = ioloop_call_later(server->loop, PAUSE_TIME, start_accepting, server);
}

/* While a client waits in the queue the listener stays readable, and the loop would spin on it. So
 * stop watching it for a moment. */
static void pause_accepting(struct server *server) {
    stop_accepting(server);
    server->timeout = ioloop_call_later(server->loop, PAUSE_TIME, start_accepting, server);
    if (!server->timeout)
        start_accepting(server);
}

static ioloop_handler accept_clients;

/* A client that has left the queue cannot be put back, so find out first whether we can serve it.
 * With no descriptor free, accept on macOS drops the client. And select cannot watch a descriptor
 * of FD_SETSIZE or more. A copy of the listener gets the number that the client would get. */
static bool has_room(struct server *server) {
    int fd = fcntl(server->listener, F_DUPFD_CLOEXEC, 0);
    if (fd < 0)
        return false;
    if (fd >= FD_SETSIZE && !server->takes_high_fds &&
        ioloop_add_handler(server->loop, fd, IOLOOP_READ, accept_clients, server) == 0) {
        ioloop_remove_handler(server->loop, fd);
        server->takes_high_fds = true;
    }
    close(fd);
    return fd < FD_SETSIZE || server->takes_high_fds;
}

static void accept_clients(int listener, unsigned events, void *arg) {
    (void)events;
    struct server *server = arg;
    for (int i = 0; i < ACCEPTS_PER_TURN; i++) {
        if (!has_room(server)) {
            pause_accepting(server);
            return;
        }
        int fd = accept(listener, NULL, NULL);
        if (fd < 0 && (errno == EAGAIN || errno == EINTR || errno == ECONNABORTED))
            return; /* nobody is waiting, or the one who was has given up */
        if (fd < 0 || connections_add(&server->connections, fd) < 0) {
            pause_accepting(server);
            return;
        }
    }
}

struct server *server_new(struct ioloop *loop, int listener, int64_t timeout, responder *respond,
                          void *arg) {
    struct sockaddr_in address = {0};
    socklen_t size = sizeof address;
    struct server *server = malloc(sizeof *server);
    ioloop_label_fd(listener, "listener");
    if (!server || getsockname(listener, (struct sockaddr *)&address, &size) < 0 ||
        ioloop_add_handler(loop, listener, IOLOOP_READ, accept_clients, server) < 0) {
        free(server);
        return NULL;
    }
    *server = (struct server){
        .loop = loop,
        .listener = listener,
        .connections = {.loop = loop, .respond = respond, .arg = arg, .timeout = timeout},
    };
    printf("listening on http://127.0.0.1:%d/\n", ntohs(address.sin_port));
    fflush(stdout);
    return server;
}

/* The path may go on after the number, as in /delay/100/first. */
int64_t server_delay_for(const char *path, struct reply *reply) {
    static const char prefix[] = "/delay/";
    static const char advice[] = "Ask for /delay/MS, with MS from 0 to 600000.\n";
    if (strncmp(path, prefix, strlen(prefix)) != 0)
        return 0;
    const char *number = path + strlen(prefix);
    size_t digits = strspn(number, "0123456789");
    long milliseconds = strtol(number, NULL, 10);
    if (digits > 0 && digits == strcspn(number, "/") && milliseconds <= LONGEST_DELAY_MS)
        return milliseconds * IOLOOP_MILLISECOND;
    *reply = (struct reply){400, HTTP_PLAIN_TEXT, advice, strlen(advice)};
    return 0;
}

/* ---- Winding down ---- */

/* A connection stops being busy if it stays quiet, and no event says so. So check repeatedly. */
static void check_drain(void *arg) {
    struct server *server = arg;
    server->timeout = 0;
    if (ioloop_time(server->loop) < server->drain_deadline &&
        connections_are_busy(&server->connections))
        server->timeout = ioloop_call_later(server->loop, DRAIN_CHECK_TIME, check_drain, server);
    if (!server->timeout)
        server->drained(server->drained_arg);
}

int server_drain(struct server *server, int64_t limit, ioloop_callback *drained, void *arg) {
    ioloop_timeout first_check = ioloop_call_later(server->loop, 0, check_drain, server);
    if (!first_check)
        return -1;
    stop_accepting(server);
    server->connections.winding_up = true;
    server->timeout = first_check;
    server->drain_deadline = ioloop_time(server->loop) + limit;
    server->drained = drained;
    server->drained_arg = arg;
    return 0;
}

void server_resume(struct server *server) {
    ioloop_remove_timeout(server->loop, server->timeout);
    server->connections.winding_up = false;
    start_accepting(server);
}

void server_free(struct server *server) {
    if (!server)
        return;
    connections_close(&server->connections);
    ioloop_remove_timeout(server->loop, server->timeout);
    ioloop_remove_handler(server->loop, server->listener);
    free(server);
}
