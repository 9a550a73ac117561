/* A TCP relay. It is in layers, and each layer uses only those above it in this file:
 *
 *     settings       the settings file
 *     a stream       a socket with a buffer, like Tornado's IOStream; knows nothing of relays
 *     a connection   two streams, each copied to the other
 *     the listener   accepts clients
 *     reloading, and main
 *
 * Failure is -1 with errno set. */
#include "autoreload.h"
#include "ioloop.h"
#include "periodic.h"

#include <errno.h>
#include <inttypes.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { EXIT_USAGE = 2, PORT_MAX = 65535, DAY_MS = 86400000 };

static struct ioloop *loop;

static int complain(const char *subject, const char *problem) {
    fprintf(stderr, "relay: %s: %s\n", subject, problem);
    return -1;
}

static struct sockaddr_in loopback(long port) {
    return (struct sockaddr_in){.sin_family = AF_INET,
                                .sin_port = htons((uint16_t)port),
                                .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

/* ---- Settings ---- */

struct settings {
    long upstream, idle_ms, stats_ms, drain_ms;
};

static struct settings settings;

/* Returns -1 unless the text is a number from `low` to `high`. */
static long parse_number(const char *text, long low, long high) {
    if (!*text || text[strspn(text, "0123456789")] != '\0')
        return -1;
    long number = strtol(text, NULL, 10);
    return number >= low && number <= high ? number : -1;
}

static long *setting_named(struct settings *found, const char *name) {
    if (strcmp(name, "upstream") == 0)
        return &found->upstream;
    if (strcmp(name, "idle_ms") == 0)
        return &found->idle_ms;
    if (strcmp(name, "stats_ms") == 0)
        return &found->stats_ms;
    return strcmp(name, "drain_ms") == 0 ? &found->drain_ms : NULL;
}

/* Returns what is wrong with the line, or NULL. */
static const char *parse_line(const char *line, struct settings *found) {
    char name[256], value[256], extra[256];
    int words = sscanf(line, "%255s %255s %255s", name, value, extra);
    if (words < 1 || name[0] == '#')
        return NULL;
    if (words != 2)
        return "a line must be a name and a value";
    long *setting = setting_named(found, name);
    if (!setting)
        return "there is no such setting";
    if (*setting >= 0)
        return "the setting is given twice";
    *setting = setting == &found->upstream ? parse_number(value, 1, PORT_MAX)
                                           : parse_number(value, 0, DAY_MS);
    return *setting < 0 ? "the value is not a number in the allowed range" : NULL;
}

/* A bad file changes no setting. */
static int read_settings(const char *path) {
    FILE *file = fopen(path, "r");
    if (!file)
        return complain(path, strerror(errno));
    struct settings found = {-1, -1, -1, -1};
    const char *problem = NULL;
    int number = 0;
    for (char line[256]; !problem && fgets(line, sizeof line, file); number++)
        problem = parse_line(line, &found);
    fclose(file);
    if (problem) {
        fprintf(stderr, "relay: %s: line %d: %s\n", path, number, problem);
        return -1;
    }
    if (found.upstream < 0 || found.idle_ms < 0 || found.stats_ms < 0 || found.drain_ms < 0)
        return complain(path, "it must set upstream, idle_ms, stats_ms and drain_ms");
    settings = found;
    return 0;
}

// from step 2
/* ---- A stream ----
 *
 * The loop says "this socket is ready". A stream turns that into "your read is done" or "your write
 * is done". Its owner starts an operation and names a callback. One read and one write may be under
 * way at the same time.
 *
 * Two rules make it safe for a callback to do anything, even to free the stream. A callback is
 * called only from the stream's handler, never from inside the call that started the operation. And
 * the handler calls at most one callback, as the last thing that it does. */

enum { READ_SIZE = 64 * 1024 };

/* A size of 0 means that the peer will send no more. The bytes last until the callback returns. */
typedef void read_callback(const char *bytes, size_t size, void *arg);

struct stream {
    int fd;
    char *buffer;        /* the write buffer; NULL while there is nothing to send */
    size_t size, offset; /* the bytes from `offset` up to `size` are not yet sent */

    /* Each of these three is NULL unless that operation is under way. */
    ioloop_callback *on_connected;
    read_callback *on_read;
    ioloop_callback *on_written;

    ioloop_callback *on_error; /* comes in place of any of them, with errno set */
    void *read_arg, *write_arg;
    void *owner; /* the argument of on_connected and on_error */
};

/* A stream waits only for the events that its operations need. With no read under way, new bytes
 * stay in the kernel. When the kernel's buffer is full, TCP makes the sender wait. */
static int stream_watch(struct stream *stream) {
    unsigned events = 0;
    if (stream->on_read)
        events |= IOLOOP_READ;
    if (stream->on_written || stream->on_connected)
        events |= IOLOOP_WRITE;
    return ioloop_update_handler(loop, stream->fd, events);
}

static int stream_connect(struct stream *stream, long port, ioloop_callback *on_connected) {
    struct sockaddr_in address = loopback(port);
    if (connect(stream->fd, (struct sockaddr *)&address, sizeof address) < 0 &&
        errno != EINPROGRESS)
        return -1;
    stream->on_connected = on_connected;
    return stream_watch(stream);
}

/* Asks for the next bytes that arrive, however few. The callback is called once. */
static int stream_read(struct stream *stream, read_callback *on_read, void *arg) {
    stream->on_read = on_read;
    stream->read_arg = arg;
    return stream_watch(stream);
}

/* Copies the bytes to the end of the buffer. The callback is called when all of it is sent. */
static int stream_write(struct stream *stream, const char *bytes, size_t size,
                        ioloop_callback *on_written, void *arg) {
    char *buffer = realloc(stream->buffer, stream->size + size);
    if (!buffer)
        return -1;
    memcpy(buffer + stream->size, bytes, size);
    stream->buffer = buffer;
    stream->size += size;
    stream->on_written = on_written;
    stream->write_arg = arg;
    return stream_watch(stream);
}

/* These errors only mean "not now". The handler will be called again. */
static bool must_try_again(void) {
    return errno == EAGAIN || errno == EINTR;
}

/* Ends the connect or the write whose callback is kept in `operation`. */
static void stream_finish(struct stream *stream, ioloop_callback **operation, void *arg) {
    ioloop_callback *callback = *operation;
    *operation = NULL;
    if (stream_watch(stream) < 0)
        stream->on_error(stream->owner);
    else
        callback(arg);
}

/* A socket also becomes writable when its connect has failed. */
static void stream_handle_connect(struct stream *stream) {
    int error = 0;
    if (getsockopt(stream->fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error}) < 0)
        error = errno;
    errno = error;
    if (error)
        stream->on_error(stream->owner);
    else
        stream_finish(stream, &stream->on_connected, stream->owner);
}

static void stream_handle_write(struct stream *stream) {
    ssize_t sent =
        send(stream->fd, stream->buffer + stream->offset, stream->size - stream->offset, 0);
    if (sent < 0) {
        if (!must_try_again())
            stream->on_error(stream->owner);
        return;
    }
    // from step 3
    stream->offset += (size_t)sent;
    if (stream->offset < stream->size)
        return; /* the rest goes when the socket is writable again */
    // end
    free(stream->buffer);
    stream->buffer = NULL;
    stream->size = stream->offset = 0;
    stream_finish(stream, &stream->on_written, stream->write_arg);
}

static void stream_handle_read(struct stream *stream) {
    char bytes[READ_SIZE];
    ssize_t size = recv(stream->fd, bytes, sizeof bytes, 0);
    if (size < 0 && must_try_again())
        return;
    read_callback *on_read = stream->on_read;
    stream->on_read = NULL;
    if (size < 0 || stream_watch(stream) < 0)
        stream->on_error(stream->owner);
    else
        on_read(bytes, (size_t)size, stream->read_arg);
}

/* If the socket is ready for both a write and a read, the loop reports the read again next turn. */
static void stream_handle_events(int fd, unsigned events, void *arg) {
    (void)fd;
    struct stream *stream = arg;
    if (stream->on_connected)
        stream_handle_connect(stream);
    else if (stream->on_written && (events & IOLOOP_WRITE))
        stream_handle_write(stream);
    else if (stream->on_read && (events & IOLOOP_READ))
        stream_handle_read(stream);
}

/* The stream owns `fd` from now on, and must be closed even if this fails. */
static int stream_open(struct stream *stream, int fd, ioloop_callback *on_error, void *owner) {
    *stream = (struct stream){.fd = fd, .on_error = on_error, .owner = owner};
    if (ioloop_prepare_fd(fd) < 0)
        return -1;
    return ioloop_add_handler(loop, fd, 0, stream_handle_events, stream);
}

/* No callback is called after this. */
static void stream_close(struct stream *stream) {
    ioloop_remove_handler(loop, stream->fd);
    close(stream->fd);
    free(stream->buffer);
}

/* ---- A connection ----
 *
 * Each direction repeats two operations: read from one stream, and write that to the other. The
 * next read starts only when the write is done. That is all the back-pressure that is needed: a
 * direction never holds more than one read's bytes. */

struct direction {
    struct connection *connection;
    struct stream *from, *to;
    uint64_t *byte_count;
    bool has_ended;
};

struct connection {
    struct stream client, upstream;
    struct direction up, down;
    ioloop_timeout idle_timeout;
    struct connection *previous, *next;
};

static struct connection *connections; /* all that are open */

static struct { uint64_t open, total, up, down; } stats;

// from step 9
/* No reload happens while a connection is open, because each has a hold. If one is pending, it
 * happens inside the release of the last connection's hold. */
// end
static void connection_close(struct connection *connection) {
    stream_close(&connection->client);
    stream_close(&connection->upstream);
    // from step 6
    ioloop_remove_timeout(loop, connection->idle_timeout);
    // end
    if (connection->previous)
        connection->previous->next = connection->next;
    else
        connections = connection->next;
    if (connection->next)
        connection->next->previous = connection->previous;
    free(connection);
    stats.open--;
    // from step 9
    autoreload_release();
    // end
}

/* Ends a connection that did not finish. */
static void connection_abort(void *arg) {
    struct connection *connection = arg;
    // from step 5
    /* After a plain close, a peer would take half of a message for the whole. So send resets. */
    struct linger reset = {.l_onoff = 1, .l_linger = 0};
    setsockopt(connection->client.fd, SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
    setsockopt(connection->upstream.fd, SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
    // end
    connection_close(connection);
}

// from step 8
static void abort_all(void *arg) {
    (void)arg;
    for (struct connection *each = connections, *next; each; each = next) {
        next = each->next;
        connection_abort(each);
    }
}

// end
// from step 6
static int64_t idle_deadline(void) {
    if (settings.idle_ms == 0)
        return IOLOOP_NEVER;
    return ioloop_time(loop) + settings.idle_ms * IOLOOP_MILLISECOND;
}

// end
static void on_stream_error(void *arg) {
    struct connection *connection = arg;
    if (connection->upstream.on_connected)
        complain("cannot connect to the upstream", strerror(errno));
    connection_abort(connection);
}

// from step 4
/* All the earlier bytes have been sent, since this read began only after the last write. */
static void pass_on_end(struct direction *direction) {
    struct connection *connection = direction->connection;
    direction->has_ended = true;
    if (shutdown(direction->to->fd, SHUT_WR) < 0)
        connection_abort(connection);
    else if (connection->up.has_ended && connection->down.has_ended)
        connection_close(connection);
}

// end
static void read_more(void *arg);

static void pass_on(const char *bytes, size_t size, void *arg) {
    struct direction *direction = arg;
    if (size == 0) {
        // from step 4
        pass_on_end(direction);
        // end
        return;
    }
    *direction->byte_count += size;
    // from step 6
    ioloop_move_timeout(loop, direction->connection->idle_timeout, idle_deadline());
    // end
    if (stream_write(direction->to, bytes, size, read_more, direction) < 0)
        connection_abort(direction->connection);
}

static void read_more(void *arg) {
    struct direction *direction = arg;
    if (stream_read(direction->from, pass_on, direction) < 0)
        connection_abort(direction->connection);
}

/* Until now, whatever the client sent has waited in the kernel. */
static void start_copying(void *arg) {
    struct connection *connection = arg;
    if (stream_read(&connection->client, pass_on, &connection->up) < 0 ||
        stream_read(&connection->upstream, pass_on, &connection->down) < 0)
        connection_abort(connection);
}

static int connection_start(struct connection *connection, int client_fd, int upstream_fd) {
    struct stream *client = &connection->client, *upstream = &connection->upstream;
    connection->up = (struct direction){connection, client, upstream, &stats.up, false};
    connection->down = (struct direction){connection, upstream, client, &stats.down, false};
    int first = stream_open(client, client_fd, on_stream_error, connection);
    int second = stream_open(upstream, upstream_fd, on_stream_error, connection);
    if (first < 0 || second < 0)
        return -1;
    // from step 6
    connection->idle_timeout =
        ioloop_add_timeout(loop, idle_deadline(), connection_abort, connection);
    if (!connection->idle_timeout)
        return -1;
    // end
    return stream_connect(upstream, settings.upstream, start_copying);
}

/* `connection` is zeroed memory. It owns both descriptors from now on. */
static void connection_open(struct connection *connection, int client_fd, int upstream_fd) {
    connection->next = connections;
    if (connections)
        connections->previous = connection;
    connections = connection;
    stats.open++;
    stats.total++;
    // from step 9
    autoreload_hold();
    // end
    if (connection_start(connection, client_fd, upstream_fd) < 0) {
        complain("cannot connect to the upstream", strerror(errno));
        connection_abort(connection);
    }
}

// end
// from step 7
static void print_stats(void *arg) {
    (void)arg;
    printf("stats open=%" PRIu64 " total=%" PRIu64 " up=%" PRIu64 " down=%" PRIu64 "\n", stats.open,
           stats.total, stats.up, stats.down);
}

// end
/* ---- The listener ---- */

static int listener = -1;

static int open_listener(long port) {
    struct sockaddr_in address = loopback(port);
    listener = socket(AF_INET, SOCK_STREAM, 0);
    if (listener < 0 || setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) < 0)
        return -1;
    if (bind(listener, (struct sockaddr *)&address, sizeof address) < 0)
        return -1;
    return listen(listener, SOMAXCONN) < 0 ? -1 : ioloop_prepare_fd(listener);
}

static int print_address(void) {
    struct sockaddr_in address = {0};
    if (getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}) < 0)
        return -1;
    printf("listening on 127.0.0.1:%d\n", ntohs(address.sin_port));
    return 0;
}

// from step 5
#define PAUSE_TIME (20 * IOLOOP_MILLISECOND)

static ioloop_timeout pause_timeout;

static void stop_accepting(void) {
    ioloop_remove_timeout(loop, pause_timeout);
    ioloop_update_handler(loop, listener, 0);
}

static void start_accepting(void *arg) {
    if (ioloop_update_handler(loop, listener, IOLOOP_READ) < 0)
        pause_timeout = ioloop_call_later(loop, PAUSE_TIME, start_accepting, arg);
}

/* The listener is readable for as long as a client waits, so the loop would spin on it. */
static void pause_accepting(void) {
    stop_accepting();
    pause_timeout = ioloop_call_later(loop, PAUSE_TIME, start_accepting, NULL);
    if (!pause_timeout)
        start_accepting(NULL);
}

// end
// from step 2
/* A client cannot be put back in the queue. So get all else that it needs before accepting it. */
static void accept_client(int fd, unsigned events, void *arg) {
    (void)events;
    (void)arg;
    struct connection *connection = calloc(1, sizeof *connection);
    int upstream_fd = connection ? socket(AF_INET, SOCK_STREAM, 0) : -1;
    int client_fd = upstream_fd >= 0 ? accept(fd, NULL, NULL) : -1;
    if (client_fd >= 0) {
        connection_open(connection, client_fd, upstream_fd);
        return;
    }
    // from step 5
    if (!must_try_again() && errno != ECONNABORTED)
        pause_accepting();
    // end
    if (upstream_fd >= 0)
        close(upstream_fd);
    free(connection);
}

// end
// from step 9
/* ---- Reloading ---- */

#define CHECK_TIME (50 * IOLOOP_MILLISECOND)
#define SAVED_SETTINGS "RELAY_SETTINGS"

static ioloop_timeout drain_timeout;

/* Memory does not survive execv, but the environment does. */
static int save_settings(void) {
    char text[100];
    snprintf(text, sizeof text, "%ld %ld %ld %ld", settings.upstream, settings.idle_ms,
             settings.stats_ms, settings.drain_ms);
    return setenv(SAVED_SETTINGS, text, 1);
}

static int restore_settings(void) {
    char *text = getenv(SAVED_SETTINGS);
    if (!text || !autoreload_reloaded())
        return -1;
    settings.upstream = strtol(text, &text, 10);
    settings.idle_ms = strtol(text, &text, 10);
    settings.stats_ms = strtol(text, &text, 10);
    settings.drain_ms = strtol(text, &text, 10);
    return 0;
}

/* New clients wait in the listener's queue, and the next run accepts them. */
static void on_reload(bool pending, void *arg) {
    (void)arg;
    if (pending) {
        puts("draining");
        stop_accepting();
        drain_timeout =
            ioloop_call_later(loop, settings.drain_ms * IOLOOP_MILLISECOND, abort_all, NULL);
    } else {
        ioloop_remove_timeout(loop, drain_timeout);
        start_accepting(NULL);
    }
}

static int start_reloader(char **argv) {
    autoreload_set_listener(on_reload, NULL);
    if (save_settings() < 0 || autoreload_keep_fd("listener", listener) < 0)
        return -1;
    return autoreload_start(loop, argv, CHECK_TIME);
}

// end
/* ---- The program ---- */

// from step 7
static struct periodic *stats_printer;

static int start_stats(void) {
    if (settings.stats_ms == 0)
        return 0;
    stats_printer = periodic_new(loop, settings.stats_ms * IOLOOP_MILLISECOND, print_stats, NULL);
    return stats_printer ? periodic_start(stats_printer) : -1;
}

// end
// from step 8
static void on_signal(int number) {
    (void)number;
    ioloop_stop(loop); /* NOLINT(bugprone-signal-handler): ioloop.h allows it */
}

// end
static int load_settings(const char *path) {
    // from step 9
    if (autoreload_watch(path) < 0) /* before reading it, so that no edit is missed */
        return complain(path, strerror(errno));
    return read_settings(path) == 0 ? 0 : restore_settings();
    // before that
    // return read_settings(path);
    // end
}

static int serve(long port, char **argv) {
    // from step 5
    signal(SIGPIPE, SIG_IGN); /* so that send fails with EPIPE, and does not end the process */
    // end
    // from step 8
    signal(SIGINT, on_signal);
    signal(SIGTERM, on_signal);
    // end
    // from step 9
    listener = autoreload_inherited_fd("listener");
    // end
    if (listener < 0 && open_listener(port) < 0)
        return complain("cannot listen", strerror(errno));
    // from step 2
    if (ioloop_add_handler(loop, listener, IOLOOP_READ, accept_client, NULL) < 0)
        return complain("cannot accept clients", strerror(errno));
    // end
    // from step 7
    if (start_stats() < 0)
        return complain("cannot print statistics", strerror(errno));
    // end
    // from step 9
    if (start_reloader(argv) < 0)
        return complain("cannot watch for changes", strerror(errno));
    // end
    if (print_address() < 0 || ioloop_start(loop) < 0)
        return complain("cannot serve", strerror(errno));
    return 0;
}

static void clean_up(void) {
    // from step 9
    autoreload_stop(); /* first, or closing the last connection could cause a reload */
    // end
    // from step 8
    signal(SIGINT, SIG_IGN); /* on_signal must not use the loop once it is closed */
    signal(SIGTERM, SIG_IGN);
    abort_all(NULL);
    // end
    // from step 7
    periodic_free(stats_printer);
    // end
    ioloop_close(loop);
    if (listener >= 0)
        close(listener);
}

int main(int argc, char **argv) {
    setvbuf(stdout, NULL, _IOLBF, 0); /* each line goes out at once, even to a file or a pipe */
    long port = argc == 3 ? parse_number(argv[1], 0, PORT_MAX) : -1;
    if (port < 0) {
        complain("usage", "relay PORT SETTINGS");
        return EXIT_USAGE;
    }
    int status = EXIT_FAILURE;
    if (load_settings(argv[2]) < 0)
        status = EXIT_USAGE;
    else if (!(loop = ioloop_instance()))
        complain("cannot make the loop", ioloop_explain(errno));
    else if (serve(port, argv) == 0)
        status = EXIT_SUCCESS;
    clean_up();
    // from step 8
    if (status == EXIT_SUCCESS)
        print_stats(NULL);
    // end
    return status;
}
