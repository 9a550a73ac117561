/* One client. With a thread to itself, this would be a loop that reads a request and writes a
 * reply. Here, each place where that loop would block is a state:
 *
 *     READING --> (DELAYING) --> (WRITING) --> READING again, or CLOSING
 *
 * A state is what the handler waits for, and a deadline. Most replies go out in one send, and then
 * the connection never leaves READING.
 *
 * A step returns false when the connection should be closed. Only the handler and the timeout free
 * it, as the last thing that they do, so that no step can use a freed connection. */
#include "connection.h"

#include "labels.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

/* How long a silent client still counts as about to send a request. A browser opens connections
 * that it may never use, so even a new one cannot count for ever. */
#define EXPECT_FIRST (2 * IOLOOP_SECOND)
#define EXPECT_NEXT (100 * IOLOOP_MILLISECOND)

enum state { READING, DELAYING, WRITING, CLOSING };

/* This is all that an idle client costs: it has no buffer and no stack. */
struct connection {
    struct connections *all;
    struct connection *previous, *next;
    int fd;
    enum state state;
    ioloop_timeout timeout;
    int64_t expected_until;
    char *label; /* for the trace and the stepper; NULL while those are off */

    struct request *request; /* the one that has partly arrived, or NULL */
    size_t unread;           /* bytes that have been received and not yet parsed */
    char *kept;              /* holds them, at its end, while an earlier reply has to wait */
    size_t kept_size;

    bool head_only, is_last;
    struct reply reply;
    time_t date;
    size_t sent; /* of the head and the body together */
};

/* Only one handler runs at a time, so all the connections can share a buffer. */
static char inbox[HTTP_REQUEST_MAX];

static void time_is_up(void *arg);

/* Tells the stepper what is being done for this client. */
__attribute__((format(printf, 2, 3))) static void note(const struct connection *connection,
                                                       const char *format, ...) {
    if (!connection->label)
        return;
    char text[256];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    ioloop_note(connection->label, text);
}

/* The deadline is set here and nowhere else. A byte now and then does not put it off, or a client
 * could keep its connection for ever by trickling. */
static bool enter(struct connection *connection, enum state state, int64_t wait) {
    static const unsigned events[] = {
        [READING] = IOLOOP_READ, [DELAYING] = 0, [WRITING] = IOLOOP_WRITE, [CLOSING] = IOLOOP_READ};
    struct ioloop *loop = connection->all->loop;
    int64_t deadline = ioloop_time(loop) + wait;
    bool same_events = events[state] == events[connection->state];
    connection->state = state;
    if (ioloop_move_timeout(loop, connection->timeout, deadline) < 0) {
        ioloop_label_next(connection->label);
        connection->timeout = ioloop_add_timeout(loop, deadline, time_is_up, connection);
    }
    return connection->timeout &&
           (same_events || ioloop_update_handler(loop, connection->fd, events[state]) == 0);
}

static bool can_try_again(const struct connection *connection) {
    if (errno == EAGAIN || errno == EINTR)
        return true;
    note(connection, "finds that the connection is broken: %s", strerror(errno));
    return false;
}

/* ---- Writing ---- */

/* To close a socket while input is still coming sends a reset, and that can destroy the reply
 * before the client has read it. So close only the sending half, and wait for the client's close.
 */
static bool end_reply(struct connection *connection) {
    const struct connections *all = connection->all;
    note(connection, "has sent the reply, with status %d", connection->reply.status);
    connection->expected_until = ioloop_time(all->loop) + EXPECT_NEXT;
    if (connection->is_last)
        return shutdown(connection->fd, SHUT_WR) == 0 && enter(connection, CLOSING, all->timeout);
    return enter(connection, READING, all->timeout);
}

/* Sends what the socket will take. If that is not all, the handler waits for WRITE in place of
 * READ, so a client that does not read its replies gets to make no more requests. The head is the
 * same each time, so it is formatted again and not stored. */
static bool send_reply(struct connection *connection) {
    const struct reply *reply = &connection->reply;
    char head[HTTP_REPLY_HEAD_MAX];
    size_t head_size = http_write_head(head, reply, connection->date, connection->is_last);
    size_t body_size = connection->head_only ? 0 : reply->size;
    size_t head_sent = connection->sent < head_size ? connection->sent : head_size;
    size_t body_sent = connection->sent - head_sent;

    struct iovec parts[] = {{head + head_sent, head_size - head_sent},
                            {(char *)reply->body + body_sent, body_size - body_sent}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};
    ssize_t size = sendmsg(connection->fd, &message, MSG_NOSIGNAL);
    if (size < 0 && !can_try_again(connection))
        return false;
    if (size > 0)
        connection->sent += (size_t)size;
    if (connection->sent == head_size + body_size)
        return end_reply(connection);
    note(connection, "has sent %zu bytes of the reply, and must wait", connection->sent);
    return connection->state == WRITING || enter(connection, WRITING, connection->all->timeout);
}

static bool begin_reply(struct connection *connection) {
    if (connection->all->winding_up && connection->unread == 0)
        connection->is_last = true;
    connection->date = time(NULL);
    connection->sent = 0;
    return send_reply(connection);
}

/* After a bad request we cannot know where the next one starts, so this reply is the last. */
static bool refuse(struct connection *connection, int status) {
    connection->reply = http_error(status);
    connection->head_only = connection->request->head_only;
    connection->is_last = true;
    return begin_reply(connection);
}

static bool answer(struct connection *connection, const struct request *request) {
    const struct connections *all = connection->all;
    note(connection, "reads a request for %.200s", request->path);
    connection->head_only = request->head_only;
    connection->is_last = request->is_last;
    int64_t delay = all->respond(request->path, &connection->reply, all->arg);
    return delay > 0 ? enter(connection, DELAYING, delay) : begin_reply(connection);
}

/* ---- Reading ---- */

static void forget_request(struct connection *connection) {
    free(connection->request);
    connection->request = NULL;
}

/* Parses the unread bytes, which stop at `end`, and answers each whole request. It stops at a reply
 * that has to wait. That keeps the replies in order when a client pipelines: sends more requests
 * without waiting for the first reply. */
static bool answer_all(struct connection *connection, const char *end) {
    bool goes_on = true;
    while (goes_on && connection->state == READING && connection->unread > 0) {
        if (!connection->request)
            connection->request = http_new_request();
        struct request *request = connection->request;
        if (!request)
            return false;
        size_t used;
        int status =
            http_read_request(request, end - connection->unread, connection->unread, &used);
        connection->unread -= used;
        if (status == HTTP_INCOMPLETE) {
            note(connection, "reads a part of a request");
            break;
        }
        goes_on = status == HTTP_OK ? answer(connection, request) : refuse(connection, status);
        forget_request(connection);
    }
    if (connection->state == CLOSING)
        connection->unread = 0;
    return goes_on;
}

/* Copies the unread bytes out of the inbox, since the next handler will use it. */
static bool keep_unread(struct connection *connection, const char *end) {
    connection->kept_size = connection->unread;
    connection->kept = malloc(connection->kept_size);
    if (connection->kept)
        memcpy(connection->kept, end - connection->kept_size, connection->kept_size);
    return connection->kept != NULL;
}

/* One recv, and not a loop of them, so that a fast client cannot keep the others waiting. */
static bool receive(struct connection *connection) {
    ssize_t size = recv(connection->fd, inbox, sizeof inbox, 0);
    if (size == 0)
        note(connection, "finds that the client has hung up");
    if (size <= 0)
        return size < 0 && can_try_again(connection);
    connection->unread = (size_t)size;
    return answer_all(connection, inbox + size) &&
           (connection->unread == 0 || keep_unread(connection, inbox + size));
}

/* Requests that came in behind a slow reply have left the socket, so no event will tell of them. */
static bool catch_up(struct connection *connection) {
    if (!connection->kept)
        return true;
    bool goes_on = answer_all(connection, connection->kept + connection->kept_size);
    if (connection->unread == 0) {
        free(connection->kept);
        connection->kept = NULL;
    }
    return goes_on;
}

/* ---- What the loop calls ---- */

static void drop(struct connection *connection) {
    struct connections *all = connection->all;
    note(connection, "closes the connection");
    if (connection->previous)
        connection->previous->next = connection->next;
    else
        all->first = connection->next;
    if (connection->next)
        connection->next->previous = connection->previous;
    ioloop_remove_timeout(all->loop, connection->timeout);
    ioloop_remove_handler(all->loop, connection->fd);
    close(connection->fd);
    free(connection->request);
    free(connection->kept);
    free(connection->label);
    free(connection);
}

static void client_is_ready(int fd, unsigned events, void *arg) {
    (void)fd;
    struct connection *connection = arg;
    bool goes_on = events & IOLOOP_WRITE ? send_reply(connection) && catch_up(connection)
                                         : receive(connection);
    if (!goes_on)
        drop(connection);
}

static void time_is_up(void *arg) {
    struct connection *connection = arg;
    bool goes_on = false;
    if (connection->state == DELAYING)
        goes_on = begin_reply(connection);
    else if (connection->state == READING && connection->request)
        goes_on = refuse(connection, 408);
    forget_request(connection);
    if (!goes_on || !catch_up(connection))
        drop(connection);
}

/* ---- What the server calls ---- */

/* The count starts again after a reload, so the label has the client's port too. */
static char *new_label(int fd) {
    static unsigned long count;
    struct sockaddr_in peer = {0};
    getpeername(fd, (struct sockaddr *)&peer, &(socklen_t){sizeof peer});
    char label[64];
    snprintf(label, sizeof label, "client %lu, port %d", ++count, ntohs(peer.sin_port));
    return strdup(label);
}

int connections_add(struct connections *all, int fd) {
    struct connection *connection = malloc(sizeof *connection);
    if (!connection) {
        close(fd);
        return -1;
    }
    *connection = (struct connection){.all = all, .next = all->first, .fd = fd};
    connection->expected_until = ioloop_time(all->loop) + EXPECT_FIRST;
    if (all->first)
        all->first->previous = connection;
    all->first = connection;
    connection->label = ioloop_labels_wanted() ? new_label(fd) : NULL;
    note(connection, "accepts a new client");
    ioloop_label_fd(fd, connection->label);

    /* Without this, TCP holds back a small reply until the one before it is acknowledged. */
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (ioloop_prepare_fd(fd) == 0 &&
        ioloop_add_handler(all->loop, fd, IOLOOP_READ, client_is_ready, connection) == 0 &&
        enter(connection, READING, all->timeout))
        return 0;
    drop(connection);
    return -1;
}

/* A client knows that a connection which it has left idle may be closed, and opens another. */
bool connections_are_busy(const struct connections *all) {
    int64_t now = ioloop_time(all->loop);
    for (const struct connection *each = all->first; each; each = each->next) {
        if (each->state == DELAYING || each->state == WRITING || each->request ||
            each->expected_until > now)
            return true;
    }
    return false;
}

void connections_close(struct connections *all) {
    for (struct connection *each = all->first, *next; each; each = next) {
        next = each->next;
        drop(each);
    }
}
