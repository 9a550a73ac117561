/* A fetch that reads from top to bottom, as in stage 1, while many run at once, as in stage 3.
 *
 * `run` is a coroutine: a function that can pause, and later go on from the same place. To pause,
 * it saves its line number and returns to the loop. When it is called again, a switch jumps to
 * that line. Local variables do not survive a return, so those that must are in struct fetch. */
#include "ioloop.h"

#include <errno.h>
#include <netdb.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

struct fetch {
    int line; /* where `run` paused, or 0 before it starts */
    const char *url;
    char host[256], port[6], request[4096];
    pthread_t thread;
    int error, fd;
    struct addrinfo *addresses, *address;
    size_t sent, reply_size;
    char *reply;
    FILE *stream; /* what is written to it is added to `reply` */
};

static struct ioloop *loop;
static int unfinished, exit_code;
static const char paused[] = "paused";

/* `start` arranges for `resume` to be called later, or fails with -1. C allows a case label inside
 * a loop or any other block of its switch, so AWAIT can be there too, but only once on a line. */
#define AWAIT(start)                                                                               \
    do {                                                                                           \
        fetch->line = __LINE__;                                                                    \
        return (start) < 0 ? strerror(errno) : paused;                                             \
    case __LINE__:;                                                                                \
    } while (0)

static void resume(void *arg);

/* ---- The two things to wait for: a socket and a lookup ---- */

static void socket_is_ready(int fd, unsigned events, void *arg) {
    (void)events;
    ioloop_remove_handler(loop, fd);
    resume(arg);
}

static int ready(struct fetch *fetch, unsigned events) {
    return ioloop_add_handler(loop, fetch->fd, events, socket_is_ready, fetch);
}

static void *look_up(void *arg) { /* getaddrinfo blocks, so it has a thread of its own */
    struct fetch *fetch = arg;
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM};
    fetch->error = getaddrinfo(fetch->host, fetch->port, &hints, &fetch->addresses);
    if (ioloop_add_callback(loop, resume, fetch) < 0)
        abort(); /* out of memory, and this thread has no other way to tell the loop */
    return NULL;
}

static int looked_up(struct fetch *fetch) {
    errno = pthread_create(&fetch->thread, NULL, look_up, fetch);
    return errno ? -1 : 0;
}

/* ---- Steps that never wait ---- */

static bool parse_url(struct fetch *fetch) {
    const char *url = fetch->url + (strncmp(fetch->url, "http://", 7) == 0 ? 7 : 0);
    for (const char *c = url; *c; c++) {
        if (*c <= ' ' || *c > '~') /* a space or a newline would change the request's meaning */
            return false;
    }
    int end = (int)strcspn(url, "/?#"); /* of host[:port] */
    size_t host_size = strcspn(url, ":/?#@");
    const char *port = url + host_size + (url[host_size] == ':');
    long number = port == url + end ? 80 : strtol(port, NULL, 10);
    if (host_size == 0 || host_size >= sizeof fetch->host ||
        strncmp(url + host_size, "://", 3) == 0 || port + strspn(port, "0123456789") != url + end ||
        number > 65535)
        return false;
    memcpy(fetch->host, url, host_size);
    snprintf(fetch->port, sizeof fetch->port, "%hu", (unsigned short)number);
    const char *path = url + end + (url[end] == '/');
    return snprintf(fetch->request, sizeof fetch->request,
                    "GET /%.*s HTTP/1.0\r\nHost: %.*s\r\n\r\n", (int)strcspn(path, "#"), path, end,
                    url) < (int)sizeof fetch->request;
}

static int start_connecting(struct fetch *fetch) {
    if (fetch->fd >= 0) /* the socket for the address before */
        close(fetch->fd);
    fetch->fd = socket(fetch->address->ai_family, SOCK_STREAM, 0);
    if (fetch->fd < 0 || ioloop_prepare_fd(fetch->fd) < 0)
        return -1;
    int result = connect(fetch->fd, fetch->address->ai_addr, fetch->address->ai_addrlen);
    return errno == EINPROGRESS ? 0 : result;
}

static bool is_connected(struct fetch *fetch) { /* if not, errno says why */
    int error;
    if (getsockopt(fetch->fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error}) == 0)
        errno = error;
    return errno == 0;
}

static bool write_all(FILE *stream, const char *bytes, size_t size) {
    return fwrite(bytes, 1, size, stream) == size && fflush(stream) == 0;
}

/* ---- The coroutine ---- */

/* Returns `paused`, or NULL when it has printed the reply, or what went wrong. */
static const char *run(struct fetch *fetch) {
    char piece[4096]; /* these two are never needed across an AWAIT, so they can be local */
    ssize_t size;
    switch (fetch->line) {
    case 0:
        if (!parse_url(fetch))
            return "expected host[:port][/path], in at most 4 KB of ASCII with no spaces";

        AWAIT(looked_up(fetch));
        pthread_join(fetch->thread, NULL);
        if (fetch->error)
            return gai_strerror(fetch->error);

        for (fetch->address = fetch->addresses;; fetch->address = fetch->address->ai_next) {
            if (start_connecting(fetch) == 0) {
                AWAIT(ready(fetch, IOLOOP_WRITE));
                if (is_connected(fetch))
                    break;
            }
            if (!fetch->address->ai_next)
                return strerror(errno);
        }

        while (fetch->sent < strlen(fetch->request)) {
            AWAIT(ready(fetch, IOLOOP_WRITE));
            const char *rest = fetch->request + fetch->sent;
            size = send(fetch->fd, rest, strlen(rest), MSG_NOSIGNAL);
            if (size < 0 && errno != EAGAIN && errno != EINTR)
                return strerror(errno);
            fetch->sent += size > 0 ? (size_t)size : 0;
        }

        fetch->stream = open_memstream(&fetch->reply, &fetch->reply_size);
        if (!fetch->stream)
            return strerror(errno);
        do { /* in HTTP/1.0, the reply ends when the server closes the connection */
            AWAIT(ready(fetch, IOLOOP_READ));
            size = recv(fetch->fd, piece, sizeof piece, 0);
            if (size < 0 ? errno != EAGAIN && errno != EINTR
                         : !write_all(fetch->stream, piece, (size_t)size))
                return strerror(errno);
        } while (size != 0);

        if (fetch->reply_size == 0)
            return "the server closed the connection without a reply";
    }
    return write_all(stdout, fetch->reply, fetch->reply_size) ? NULL : strerror(errno);
}

/* Runs the coroutine to its next pause. If it has ended, reports any failure and cleans up. */
static void resume(void *arg) {
    struct fetch *fetch = arg;
    const char *problem = run(fetch);
    if (problem == paused)
        return;
    if (problem) {
        fprintf(stderr, "coroutine: %s: %s\n", fetch->url, problem);
        exit_code = 1;
    }
    if (fetch->fd >= 0)
        close(fetch->fd);
    if (fetch->addresses)
        freeaddrinfo(fetch->addresses);
    if (fetch->stream)
        fclose(fetch->stream);
    free(fetch->reply);
    if (--unfinished == 0)
        ioloop_stop(loop);
}

int main(int argc, char **argv) {
    if (argc < 2 || argv[1][0] == '-') {
        bool is_help = argc > 1 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0);
        fputs("Usage: coroutine [http://]host[:port][/path]...\n"
              "Example: playground coroutine web.test/delay/500 web.test/hello\n",
              is_help ? stdout : stderr);
        return is_help ? 0 : 2;
    }
    unfinished = argc - 1;
    struct fetch *fetches = calloc((size_t)unfinished, sizeof *fetches);
    loop = fetches ? ioloop_instance() : NULL;
    for (int i = 0; loop && i < argc - 1; i++) {
        fetches[i] = (struct fetch){.url = argv[i + 1], .fd = -1};
        resume(&fetches[i]); /* it runs as far as its first AWAIT */
    }
    if (!loop || ioloop_start(loop) < 0) {
        perror("coroutine");
        exit(1);
    }
    ioloop_close(loop);
    free(fetches);
    return exit_code;
}
