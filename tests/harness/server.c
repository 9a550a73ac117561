/* The scripted server's connections and records. Each connection has a thread, so that a reply is
 * plain blocking code, and so that the server owes nothing to the event loop that it tests. */
#include "connection.h"

#include "expect.h"
#include "net.h"
#include "watchdog.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { HEAD_MAX = 1024 * 1024 };

struct connection {
    struct server *server;
    struct connection *previous;
    int fd; /* -1 once it is closed */
    bool at_barrier, resetting;
    unsigned releases_before; /* how many releases came before its request */
    struct request request;
};

struct server {
    int listener, port;
    const char *host;
    int stop_pipe[2];
    pthread_t acceptor;

    pthread_mutex_t lock; /* guards the rest, and the connections */
    pthread_cond_t changed;
    bool stopping;
    unsigned releases;
    size_t accepted, open, at_barrier;
    struct connection *newest;
    struct buffer requests; /* pointers to struct request, in order of arrival */
    struct buffer scripts;  /* pointers to struct script */
};

static size_t count_pointers(const struct buffer *list) {
    return list->size / sizeof(void *);
}

/* Returns the pointer's index. The caller holds the lock, here and for pointer_at. */
static size_t add_pointer(struct buffer *list, const void *pointer) {
    buffer_add(list, &pointer, sizeof(void *));
    return count_pointers(list) - 1;
}

static const void *pointer_at(const struct buffer *list, size_t index) {
    const void *pointer = NULL;
    if (index < count_pointers(list))
        memcpy(&pointer, list->data + index * sizeof(void *), sizeof(void *));
    return pointer;
}

/* ---- What a reply can do ---- */

bool connection_send(struct connection *connection, const char *bytes, size_t size) {
    /* Stamped first, so that nothing the client does on getting these bytes can seem earlier. */
    pthread_mutex_lock(&connection->server->lock);
    connection->request.ended = seconds_now();
    pthread_mutex_unlock(&connection->server->lock);
    return net_send(connection->fd, bytes, size);
}

bool connection_pause(struct connection *connection, double seconds) {
    return !net_readable(connection->server->stop_pipe[0], seconds);
}

void connection_hold(struct connection *connection) {
    struct server *server = connection->server;
    pthread_mutex_lock(&server->lock);
    while (server->releases == connection->releases_before && !server->stopping)
        pthread_cond_wait(&server->changed, &server->lock);
    pthread_mutex_unlock(&server->lock);
}

/* Lets go of all who wait at the barrier, or only of those whose client has hung up. */
static void open_barrier(struct server *server, bool for_all) {
    for (struct connection *each = server->newest; each; each = each->previous) {
        if (each->at_barrier && (for_all || net_readable(each->fd, 0))) {
            each->at_barrier = false;
            server->at_barrier--;
        }
    }
    pthread_cond_broadcast(&server->changed);
}

void connection_meet(struct connection *connection, size_t party) {
    struct server *server = connection->server;
    pthread_mutex_lock(&server->lock);
    connection->at_barrier = true;
    if (++server->at_barrier >= party)
        open_barrier(server, false); /* a client that gave up does not count */
    if (server->at_barrier >= party)
        open_barrier(server, true);
    while (connection->at_barrier && !server->stopping)
        pthread_cond_wait(&server->changed, &server->lock);
    connection->at_barrier = false;
    pthread_mutex_unlock(&server->lock);
}

void connection_end(struct connection *connection, enum ending ending) {
    connection->resetting = ending == THEN_RESET;
    for (char byte; ending == THEN_STAY_OPEN && recv(connection->fd, &byte, 1, 0) > 0;)
        continue;
}

const struct script *connection_script(struct connection *connection, size_t number) {
    pthread_mutex_lock(&connection->server->lock);
    const struct script *script = pointer_at(&connection->server->scripts, number);
    pthread_mutex_unlock(&connection->server->lock);
    return script;
}

/* ---- A connection's thread ---- */

/* Returns the request's head, or NULL if it never ends. */
static const char *read_head(int fd) {
    struct buffer head = {0};
    bool whole = false;
    char piece[4096];
    for (ssize_t size; !whole && head.size < HEAD_MAX;) {
        if ((size = recv(fd, piece, sizeof piece, 0)) <= 0)
            break;
        buffer_add(&head, piece, (size_t)size);
        whole = strstr(head.data, "\r\n\r\n") || strstr(head.data, "\n\n");
    }
    const char *text = whole ? format("%s", head.data) : NULL;
    buffer_free(&head);
    return text;
}

static void record(struct connection *connection, const char *head) {
    struct server *server = connection->server;
    const char *target = head + strcspn(head, " ");
    target += *target == ' ';
    target = format("%.*s", (int)strcspn(target, " \r\n"), target);
    pthread_mutex_lock(&server->lock);
    connection->request = (struct request){head, target, seconds_now(), 0};
    connection->releases_before = server->releases;
    add_pointer(&server->requests, &connection->request);
    pthread_mutex_unlock(&server->lock);
}

static void *serve(void *arg) {
    pthread_detach(pthread_self());
    struct connection *connection = arg;
    struct server *server = connection->server;
    const char *head = read_head(connection->fd);
    if (head) {
        record(connection, head);
        reply(connection, &connection->request);
    }
    pthread_mutex_lock(&server->lock);
    if (connection->resetting)
        net_reset(connection->fd);
    else
        close(connection->fd);
    connection->fd = -1;
    if (--server->open == 0)
        pthread_cond_broadcast(&server->changed);
    pthread_mutex_unlock(&server->lock);
    return NULL;
}

/* ---- The thread that accepts ---- */

static void welcome(struct server *server, int fd) {
    int on = 1;
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on); /* each send is its own packet */
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    fcntl(fd, F_SETFL, 0); /* on BSD it has inherited the listener's O_NONBLOCK */

    struct connection *connection = arena_alloc(sizeof *connection);
    pthread_mutex_lock(&server->lock);
    *connection = (struct connection){.server = server, .previous = server->newest, .fd = fd};
    server->newest = connection;
    server->accepted++;
    server->open++;
    pthread_mutex_unlock(&server->lock);
    helper_thread_start(serve, connection);
}

static void *accept_all(void *arg) {
    struct server *server = arg;
    struct pollfd wanted[] = {{server->stop_pipe[0], POLLIN, 0}, {server->listener, POLLIN, 0}};
    while (poll(wanted, COUNT_OF(wanted), -1) < 0 || !wanted[0].revents) {
        int fd = accept(server->listener, NULL, NULL);
        if (fd >= 0)
            welcome(server, fd);
        else
            poll(NULL, 0, 1); /* perhaps out of descriptors: let some connections finish */
    }
    return NULL;
}

/* ---- For the test ---- */

static struct server *start(int family, const char *host) {
    raise_descriptor_limit();
    int listener = net_listen(family);
    if (listener < 0)
        return NULL;
    struct server *server = arena_alloc(sizeof *server);
    *server = (struct server){.listener = listener, .port = net_port(listener), .host = host};
    must(pipe(server->stop_pipe) == 0, "pipe");
    fcntl(server->stop_pipe[0], F_SETFD, FD_CLOEXEC);
    fcntl(server->stop_pipe[1], F_SETFD, FD_CLOEXEC);
    fcntl(listener, F_SETFL, O_NONBLOCK);
    pthread_mutex_init(&server->lock, NULL);
    pthread_cond_init(&server->changed, NULL);
    server->acceptor = helper_thread_start(accept_all, server);
    return server;
}

struct server *server_start(void) {
    struct server *server = start(AF_INET, "127.0.0.1");
    must(server != NULL, "listen on 127.0.0.1");
    return server;
}

struct server *server_start_ipv6(void) {
    return start(AF_INET6, "[::1]");
}

void server_stop(struct server *server) {
    must(write(server->stop_pipe[1], "", 1) == 1, "write");
    pthread_join(server->acceptor, NULL);
    close(server->listener);

    pthread_mutex_lock(&server->lock);
    server->stopping = true;
    for (const struct connection *each = server->newest; each; each = each->previous) {
        if (each->fd >= 0)
            shutdown(each->fd, SHUT_RDWR);
    }
    pthread_cond_broadcast(&server->changed);
    while (server->open > 0)
        pthread_cond_wait(&server->changed, &server->lock);
    pthread_mutex_unlock(&server->lock);
    close(server->stop_pipe[0]);
    close(server->stop_pipe[1]);
}

int server_port(const struct server *server) {
    return server->port;
}

const char *server_url(const struct server *server, const char *path) {
    return format("http://%s:%d%s", server->host, server->port, path);
}

void server_release(struct server *server) {
    pthread_mutex_lock(&server->lock);
    server->releases++;
    pthread_cond_broadcast(&server->changed);
    pthread_mutex_unlock(&server->lock);
}

const char *server_script(struct server *server, struct script script) {
    struct script *copy = arena_alloc(sizeof *copy);
    *copy = script;
    copy->size = script.size ? script.size : strlen(script.bytes);
    pthread_mutex_lock(&server->lock);
    size_t number = add_pointer(&server->scripts, copy);
    pthread_mutex_unlock(&server->lock);
    return server_url(server, format("/script/%zu", number));
}

size_t server_connections(struct server *server) {
    pthread_mutex_lock(&server->lock);
    size_t count = server->accepted;
    pthread_mutex_unlock(&server->lock);
    return count;
}

size_t server_requests(struct server *server) {
    pthread_mutex_lock(&server->lock);
    size_t count = count_pointers(&server->requests);
    pthread_mutex_unlock(&server->lock);
    return count;
}

struct request server_request(struct server *server, size_t index) {
    pthread_mutex_lock(&server->lock);
    const struct request *found = pointer_at(&server->requests, index);
    struct request request = found ? *found : (struct request){0};
    pthread_mutex_unlock(&server->lock);
    if (!found)
        expect_failed(format("the server to get %zu requests or more", index + 1),
                      format("%zu", server_requests(server)), NULL);
    return request;
}

size_t server_count(struct server *server, const char *target) {
    size_t count = 0;
    for (size_t i = server_requests(server); i-- > 0;)
        count += strcmp(server_request(server, i).target, target) == 0;
    return count;
}

void server_await(struct server *server, size_t requests, const char *cause) {
    const char *expected = format("the server to get %zu requests", requests);
    WAIT_UNTIL(server_requests(server) >= requests, expected, cause);
}
