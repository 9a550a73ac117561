/* Stage 2: a selector with callbacks. It fetches the URLs all at once, on one thread. */
#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MAX_URLS = 100, MAX_URL_SIZE = 1000, MAX_REPLY_SIZE = 1024 * 1024 };
enum { MAX_FDS = 1024 };

/* ---- The selector ---- */

typedef void callback(void *arg);

/* For each descriptor: the events to wait for (0 for none), and what to call when one happens. */
static struct handler {
    short events;
    callback *function;
    void *arg;
} handlers[MAX_FDS];

/* Makes a descriptor non-blocking. Call it before add_handler. */
static bool prepare_fd(int fd) {
    if (fd >= MAX_FDS) {
        errno = EMFILE; /* "too many open files" */
        return false;
    }
    return fcntl(fd, F_SETFL, O_NONBLOCK) != -1;
}

static void add_handler(int fd, short events, callback *function, void *arg) {
    handlers[fd] = (struct handler){events, function, arg};
}

static void remove_handler(int fd) {
    if (fd >= 0 && fd < MAX_FDS)
        handlers[fd].events = 0;
}

/* Sleeps until a descriptor is ready, or for `milliseconds` (-1: no limit). Then calls handlers. */
static bool wait_and_run_handlers(int milliseconds) {
    struct pollfd list[MAX_FDS];
    nfds_t count = 0;
    for (int fd = 0; fd < MAX_FDS; fd++) {
        if (handlers[fd].events)
            list[count++] = (struct pollfd){.fd = fd, .events = handlers[fd].events};
    }
    if (poll(list, count, milliseconds) < 0)
        return errno == EINTR; /* a signal ended the wait, which is not a failure */
    for (nfds_t i = 0; i < count; i++) {
        struct handler handler = handlers[list[i].fd];
        if (list[i].revents && handler.events) /* an earlier handler may have removed it */
            handler.function(handler.arg);
    }
    return true;
}

static bool stopped;

/* The event loop. One trip round it is a turn. */
static bool start(void) {
    while (!stopped) {
        if (!wait_and_run_handlers(-1))
            return false;
    }
    return true;
}

/* ---- The fetcher ---- */

struct fetch {
    const char *url;
    char host[MAX_URL_SIZE + 1], port[6], request[MAX_URL_SIZE + 64], reply[MAX_REPLY_SIZE];
    struct sockaddr address; /* of the server: an IPv4 address and a port */
    int fd;                  /* the socket, or -1 until there is one */
    size_t size;             /* of the reply so far */
};

static struct fetch fetches[MAX_URLS];
static int fetch_count, unfinished, exit_code;

/* Closes the socket. Prints the reply, or `error` if there is one. */
static void finish(struct fetch *fetch, const char *error) {
    remove_handler(fetch->fd);
    if (fetch->fd != -1)
        close(fetch->fd);
    if (!error && (fetch->size == 0 || fetch->size == MAX_REPLY_SIZE))
        error = "the reply is empty, or is 1 MiB or more";
    if (!error && (fwrite(fetch->reply, fetch->size, 1, stdout) != 1 || fflush(stdout) != 0))
        error = strerror(errno);
    if (error) {
        warnx("%s: %s", fetch->url, error);
        exit_code = 1;
    }
    if (--unfinished == 0)
        stopped = true;
}

/* Finds the host's first IPv4 address. It blocks. Returns NULL, or what went wrong. */
static const char *look_up(struct fetch *fetch) {
    struct addrinfo wanted = {.ai_family = AF_INET, .ai_socktype = SOCK_STREAM};
    struct addrinfo *found;
    int error = getaddrinfo(fetch->host, fetch->port, &wanted, &found);
    if (error)
        return gai_strerror(error);
    fetch->address = *found->ai_addr; /* a struct sockaddr is exactly the size for IPv4 */
    freeaddrinfo(found);
    return NULL;
}

static callback connected, readable;

/* The chain is get, connected, readable. Each does what it can without waiting, and returns. */
static void get(struct fetch *fetch) {
    const char *error = look_up(fetch);
    if (error) {
        finish(fetch, error);
        return;
    }
    fetch->fd = socket(AF_INET, SOCK_STREAM, 0);
    if (fetch->fd == -1 || !prepare_fd(fetch->fd) ||
        (connect(fetch->fd, &fetch->address, sizeof fetch->address) < 0 && errno != EINPROGRESS))
        finish(fetch, strerror(errno));
    else
        add_handler(fetch->fd, POLLOUT, connected, fetch);
}

static void connected(void *arg) {
    struct fetch *fetch = arg;
    int error; /* a socket also becomes writable when connect fails, so ask how it ended */
    socklen_t size = sizeof error;
    if (getsockopt(fetch->fd, SOL_SOCKET, SO_ERROR, &error, &size) < 0)
        error = errno;
    /* The request is short and the send buffer is empty, so one send takes all of it. */
    if (!error && send(fetch->fd, fetch->request, strlen(fetch->request), MSG_NOSIGNAL) < 0)
        error = errno;
    if (error)
        finish(fetch, strerror(error));
    else
        add_handler(fetch->fd, POLLIN, readable, fetch);
}

static void readable(void *arg) {
    struct fetch *fetch = arg;
    ssize_t got; /* recv returns what has come so far, and 0 when the server has closed */
    while ((got = recv(fetch->fd, fetch->reply + fetch->size, MAX_REPLY_SIZE - fetch->size, 0)) > 0)
        fetch->size += (size_t)got;
    if (got < 0 && errno == EAGAIN) /* there is no more yet, and the loop will call again */
        return;
    finish(fetch, got < 0 ? strerror(errno) : NULL);
}

/* ---- The program ---- */

/* Splits a URL into host, port and path, and writes its request. Returns false for a bad one. */
static bool add_url(const char *url) {
    for (const char *c = url; *c; c++) {
        if (!isgraph((unsigned char)*c) || *c == '#') /* a space would end the request's path */
            return false;
    }
    const char *host = strncmp(url, "http://", 7) == 0 ? url + 7 : url;
    const char *host_end = host + strcspn(host, ":/?@");
    size_t digits = *host_end == ':' ? strspn(host_end + 1, "0123456789") : 0;
    long port = digits ? strtol(host_end + 1, NULL, 10) : 80;
    const char *path = digits ? host_end + 1 + digits : host_end;
    if (fetch_count == MAX_URLS || strlen(url) > MAX_URL_SIZE || !isalnum(*host) || port < 1 ||
        port > 65535 || (*path != '/' && *path != '\0'))
        return false;
    struct fetch *fetch = &fetches[fetch_count++];
    fetch->url = url;
    fetch->fd = -1;
    snprintf(fetch->host, sizeof fetch->host, "%.*s", (int)(host_end - host), host);
    snprintf(fetch->port, sizeof fetch->port, "%ld", port);
    snprintf(fetch->request, sizeof fetch->request, "GET %s HTTP/1.0\r\nHost: %.*s\r\n\r\n",
             *path ? path : "/", (int)(path - host), host);
    return true;
}

static bool read_arguments(int argc, char **argv) {
    bool valid = true;
    for (int i = 1; i < argc && valid; i++)
        valid = add_url(argv[i]);
    return valid && fetch_count > 0;
}

int main(int argc, char **argv) {
    if (!read_arguments(argc, argv))
        errx(2, "usage: [http://]host[:port][/path]...\n"
                "Give 1 to 100 URLs, each of at most 1000 ASCII characters, with no space or #.");
    if (fcntl(STDOUT_FILENO, F_GETFD) < 0 || fcntl(STDERR_FILENO, F_GETFD) < 0)
        errx(1, "standard output or error is closed"); /* a socket would get its number */
    unfinished = fetch_count;
    for (int i = 0; i < fetch_count; i++)
        get(&fetches[i]);
    if (!start())
        err(1, "poll");
    return exit_code;
}
