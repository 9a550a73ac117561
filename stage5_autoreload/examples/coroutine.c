/* A fetch that reads from top to bottom, as in stage 1, while many run at once, as in stage 3.
 *
 * `get` is a coroutine: a function that can pause, and later go on from the same place. To pause,
 * it saves its line number and returns to the loop. When it is called again, a switch jumps to
 * that line. Local variables do not survive a return, so those that must are in struct fetch. */
#include "ioloop.h"

#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MAX_URLS = 100, MAX_URL_SIZE = 1000, MAX_REPLY_SIZE = 1024 * 1024 };

struct fetch {
    int line; /* where `get` paused, or 0 before it starts */
    const char *url;
    char host[MAX_URL_SIZE + 1], port[8], request[MAX_URL_SIZE + 64], reply[MAX_REPLY_SIZE];
    pthread_t thread;
    struct addrinfo *found;
    int lookup_error, fd;
    size_t size; /* of the reply so far */
};

static struct fetch fetches[MAX_URLS];
static struct ioloop *loop;
static int unfinished, exit_code;
static const char paused[] = "paused";

/* `call` has the loop run `get` again later, or fails and sets errno. C allows a case label
 * inside any block of its switch, so AWAIT also works in a loop. */
#define AWAIT(call)                                                                                \
    do {                                                                                           \
        fetch->line = __LINE__;                                                                    \
        return (call) != 0 ? strerror(errno) : paused;                                             \
    case __LINE__:;                                                                                \
    } while (0)

static void resume(void *arg);

static void socket_is_ready(int fd, unsigned events, void *arg) {
    (void)events;
    ioloop_remove_handler(loop, fd);
    resume(arg);
}

static void *look_up(void *arg) { /* getaddrinfo blocks, so this runs on a thread of its own */
    struct fetch *fetch = arg;
    struct addrinfo wanted = {.ai_family = AF_INET, .ai_socktype = SOCK_STREAM};
    fetch->lookup_error = getaddrinfo(fetch->host, fetch->port, &wanted, &fetch->found);
    if (ioloop_add_callback(loop, resume, fetch) < 0)
        abort(); /* out of memory, and this thread has no other way to tell the loop */
    return NULL;
}

/* Stage 1's four steps. Returns `paused`, or what went wrong, or NULL when it has the reply. */
static const char *get(struct fetch *fetch) {
    int error; /* these three are never needed across an AWAIT, so they can be local */
    ssize_t got;
    socklen_t size = sizeof error;
    switch (fetch->line) {
    case 0:
        AWAIT(errno = pthread_create(&fetch->thread, NULL, look_up, fetch));
        pthread_join(fetch->thread, NULL);
        if (fetch->lookup_error)
            return gai_strerror(fetch->lookup_error);

        fetch->fd = socket(AF_INET, SOCK_STREAM, 0);
        if (fetch->fd < 0 || ioloop_prepare_fd(fetch->fd) < 0 ||
            (connect(fetch->fd, fetch->found->ai_addr, fetch->found->ai_addrlen) < 0 &&
             errno != EINPROGRESS))
            return strerror(errno);
        AWAIT(ioloop_add_handler(loop, fetch->fd, IOLOOP_WRITE, socket_is_ready, fetch));
        if (getsockopt(fetch->fd, SOL_SOCKET, SO_ERROR, &error, &size) < 0)
            error = errno;
        if (error)
            return strerror(error);

        /* The request is short and the send buffer is empty, so one send takes all of it. */
        if (send(fetch->fd, fetch->request, strlen(fetch->request), MSG_NOSIGNAL) < 0)
            return strerror(errno);

        do {
            AWAIT(ioloop_add_handler(loop, fetch->fd, IOLOOP_READ, socket_is_ready, fetch));
            got = recv(fetch->fd, fetch->reply + fetch->size, MAX_REPLY_SIZE - fetch->size, 0);
            if (got < 0 && errno != EAGAIN)
                return strerror(errno);
            fetch->size += got > 0 ? (size_t)got : 0;
        } while (got != 0 && fetch->size < MAX_REPLY_SIZE);
    }
    bool fits = fetch->size > 0 && fetch->size < MAX_REPLY_SIZE;
    return fits ? NULL : "the reply is empty, or is 1 MiB or more";
}

/* Runs the coroutine to its next pause. If it ends, prints the reply or the error. */
static void resume(void *arg) {
    struct fetch *fetch = arg;
    const char *error = get(fetch);
    if (error == paused)
        return;
    if (!error && (fwrite(fetch->reply, fetch->size, 1, stdout) != 1 || fflush(stdout) != 0))
        error = strerror(errno);
    if (error) {
        warnx("%s: %s", fetch->url, error);
        exit_code = 1;
    }
    if (fetch->fd != -1)
        close(fetch->fd);
    if (fetch->found)
        freeaddrinfo(fetch->found);
    if (--unfinished == 0)
        ioloop_stop(loop);
}

/* Splits a URL into host, port and path, and writes its request. Returns false for a bad one. */
static bool read_url(struct fetch *fetch, const char *url) {
    for (const char *c = url; *c; c++) {
        if (!isgraph((unsigned char)*c) || *c == '#') /* a space would end the request's path */
            return false;
    }
    const char *host = strncmp(url, "http://", 7) == 0 ? url + 7 : url;
    const char *host_end = host + strcspn(host, ":/?@");
    size_t digits = *host_end == ':' ? strspn(host_end + 1, "0123456789") : 0;
    long port = digits ? strtol(host_end + 1, NULL, 10) : 80;
    const char *path = digits ? host_end + 1 + digits : host_end;
    if (strlen(url) > MAX_URL_SIZE || !isalnum(*host) || port < 1 || port > 65535 ||
        (*path != '/' && *path != '\0'))
        return false;
    fetch->url = url;
    fetch->fd = -1;
    memcpy(fetch->host, host, (size_t)(host_end - host));
    snprintf(fetch->port, sizeof fetch->port, "%ld", port);
    snprintf(fetch->request, sizeof fetch->request, "GET %s HTTP/1.0\r\nHost: %.*s\r\n\r\n",
             *path ? path : "/", (int)(path - host), host);
    return true;
}

int main(int argc, char **argv) {
    bool valid = argc > 1 && argc - 1 <= MAX_URLS;
    for (int i = 1; i < argc && valid; i++)
        valid = read_url(&fetches[i - 1], argv[i]);
    if (!valid)
        errx(2, "usage: [http://]host[:port][/path]...\n"
                "Give 1 to 100 URLs, each of at most 1000 ASCII characters, with no space or #.");
    if (fcntl(STDOUT_FILENO, F_GETFD) < 0 || fcntl(STDERR_FILENO, F_GETFD) < 0)
        errx(1, "standard output or error is closed"); /* the waker could get its number */
    loop = ioloop_instance();
    if (!loop)
        errx(1, "%s", ioloop_explain(errno));
    unfinished = argc - 1;
    for (int i = 0; i < argc - 1; i++)
        resume(&fetches[i]); /* each runs as far as its first AWAIT */
    if (ioloop_start(loop) < 0)
        err(1, "the loop failed");
    ioloop_close(loop);
    return exit_code;
}
