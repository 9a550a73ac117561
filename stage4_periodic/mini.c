/* Stage 4: PeriodicCallback. It fetches the URLs again and again, at a steady interval. */
#define _DEFAULT_SOURCE 1 /* ask for POSIX as well as standard C */
#include "mini_loop.h"

#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MAX_URLS = 100, MAX_URL_SIZE = 1000, MAX_REPLY_SIZE = 1024 * 1024 };

struct fetch {
    const char *url;
    char host[MAX_URL_SIZE + 1], port[6], request[MAX_URL_SIZE + 64], reply[MAX_REPLY_SIZE];
    struct sockaddr address; /* of the server: an IPv4 address and a port */
    int fd;                  /* the socket, or -1 until there is one */
    size_t size;             /* of the reply so far */
    long timeout;            /* its handle, or 0 */
    pthread_t thread;
    const char *lookup_error;
    bool finished;
    bool looking_up;
};

static struct fetch fetches[MAX_URLS];
static int fetch_count, exit_code;
static int unfinished;
static double max_time; /* for each URL, or 0 for no limit */
static double every;    /* the interval between rounds, or 0 for only one round */
static long rounds_done, max_rounds;

/* True after the final round, or when nothing more can be printed. */
static bool all_done(void) {
    return (max_rounds > 0 && rounds_done == max_rounds) || ferror(stdout);
}

/* Closes the socket. Prints the reply, or `error` if there is one. */
static void finish(struct fetch *fetch, const char *error) {
    fetch->finished = true;
    remove_timeout(fetch->timeout);
    remove_handler(fetch->fd);
    if (fetch->fd != -1)
        close(fetch->fd);
    if (!error && fetch->size == 0)
        error = "the reply is empty";
    if (!error && fetch->size == MAX_REPLY_SIZE)
        error = "the reply is 1 MiB or more";
    if (!error && (fwrite(fetch->reply, fetch->size, 1, stdout) != 1 || fflush(stdout) != 0))
        error = strerror(errno);
    if (error) {
        warnx("%s: %s", fetch->url, error);
        exit_code = 1;
    }
    if (--unfinished > 0)
        return;
    rounds_done++;
    if (all_done())
        stop();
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

static callback_function timed_out, resolved;
static handler_function connected, readable;

/* Only this function, and what it calls, runs on another thread. */
static void *lookup_thread(void *arg) {
    struct fetch *fetch = arg;
    fetch->lookup_error = look_up(fetch);
    add_callback(resolved, fetch);
    return NULL;
}

/* The chain is get, resolved, connected, readable. timed_out can end it at any point. */
static void get(struct fetch *fetch) {
    fetch->finished = false;
    fetch->fd = -1;
    fetch->size = 0;
    if (max_time > 0)
        fetch->timeout = add_timeout(now() + max_time, timed_out, fetch);
    if (fetch->looking_up)
        return; /* the previous round's lookup is still running, so use its answer */
    int error = pthread_create(&fetch->thread, NULL, lookup_thread, fetch);
    fetch->looking_up = !error;
    if (error)
        finish(fetch, strerror(error));
}

static void timed_out(void *fetch) {
    finish(fetch, "timed out");
}

static void resolved(void *arg) {
    struct fetch *fetch = arg;
    pthread_join(fetch->thread, NULL); /* the thread is about to end, so this is quick */
    fetch->looking_up = false;
    if (fetch->finished)
        return; /* it timed out during the lookup */
    const char *error = fetch->lookup_error;
    if (error) {
        finish(fetch, error);
        return;
    }
    fetch->fd = socket(AF_INET, SOCK_STREAM, 0);
    if (fetch->fd == -1 || prepare_fd(fetch->fd) < 0 ||
        (connect(fetch->fd, &fetch->address, sizeof fetch->address) < 0 && errno != EINPROGRESS))
        finish(fetch, strerror(errno));
    else
        add_handler(fetch->fd, WRITE, connected, fetch);
}

static void connected(int fd, unsigned event, void *arg) {
    (void)event;
    struct fetch *fetch = arg;
    remove_handler(fd);
    int error; /* a socket also becomes writable when connect fails, so ask how it ended */
    socklen_t size = sizeof error;
    if (getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &size) < 0)
        error = errno;
    /* The request is short and the send buffer is empty, so one send takes all of it. */
    if (!error && send(fd, fetch->request, strlen(fetch->request), MSG_NOSIGNAL) < 0)
        error = errno;
    if (error)
        finish(fetch, strerror(error));
    else
        add_handler(fd, READ, readable, fetch);
}

/* One recv for each call, so that a fast server cannot keep the loop from the other URLs. */
static void readable(int fd, unsigned event, void *arg) {
    (void)event;
    struct fetch *fetch = arg;
    ssize_t got = recv(fd, fetch->reply + fetch->size, MAX_REPLY_SIZE - fetch->size, 0);
    if (got > 0)
        fetch->size += (size_t)got; /* the loop will call again when there is more */
    else if (got == 0)
        finish(fetch, NULL); /* the server has closed */
    else if (errno != EAGAIN && errno != EINTR)
        finish(fetch, strerror(errno));
}

/* A round fetches every URL once. If the previous round is still going, this one is dropped. */
static void begin_round(void *unused) {
    (void)unused;
    if (unfinished > 0 || all_done())
        return;
    exit_code = 0; /* only the final round decides it */
    unfinished = fetch_count;
    for (int i = 0; i < fetch_count; i++)
        get(&fetches[i]);
}

/* ---- The command line ---- */

static _Noreturn void refuse(const char *why) {
    const char *options = "[--max-time SEC] [--every SEC [--count N]]";
    errx(2, "%s\nusage: %s [http://]host[:port][/path]...", why, options);
}

/* Splits a URL into host, port and path, and writes its request. */
static void add_url(const char *url) {
    if (*url == '-')
        refuse("unknown option");
    if (fetch_count == MAX_URLS)
        refuse("there are more than 100 URLs");
    if (strlen(url) > MAX_URL_SIZE)
        refuse("a URL has more than 1000 characters");
    for (const char *c = url; *c; c++) {
        if (!isgraph((unsigned char)*c) || *c == '#') /* a space would end the request's path */
            refuse("a URL has a space, a # or a character that is not printable ASCII");
    }
    const char *host = strncmp(url, "http://", 7) == 0 ? url + 7 : url;
    const char *host_end = host + strcspn(host, ":/?@");
    size_t digits = *host_end == ':' ? strspn(host_end + 1, "0123456789") : 0;
    long port = digits ? strtol(host_end + 1, NULL, 10) : 80;
    const char *path = digits ? host_end + 1 + digits : host_end;
    if (!isalnum(*host))
        refuse("a URL's host must start with a letter or a digit");
    if (port < 1 || port > 65535)
        refuse("a URL's port must be from 1 to 65535");
    if (*path != '/' && *path != '\0')
        refuse("a URL does not have the form below");
    struct fetch *fetch = &fetches[fetch_count++];
    fetch->url = url;
    fetch->fd = -1;
    snprintf(fetch->host, sizeof fetch->host, "%.*s", (int)(host_end - host), host);
    snprintf(fetch->port, sizeof fetch->port, "%ld", port);
    snprintf(fetch->request, sizeof fetch->request, "GET %s HTTP/1.0\r\nHost: %.*s\r\n\r\n",
             *path ? path : "/", (int)(path - host), host);
}

static double read_seconds(const char *text) {
    if (!text || text[strspn(text, "0123456789.")] != '\0')
        refuse("SEC must be a number, such as 2 or 0.5");
    char *end;
    double seconds = strtod(text, &end);
    if (*end != '\0' || seconds < 0.001 || seconds > 1e6)
        refuse("SEC must be a number from 0.001 to 1000000");
    return seconds;
}

static long read_count(const char *text) {
    long count = text ? strtol(text, NULL, 10) : 0;
    if (count < 1 || count > 1000000 || text[strspn(text, "0123456789")] != '\0')
        refuse("N must be a whole number from 1 to 1000000");
    return count;
}

static void read_arguments(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--max-time") == 0)
            max_time = read_seconds(argv[++i]);
        else if (strcmp(argv[i], "--every") == 0)
            every = read_seconds(argv[++i]);
        else if (strcmp(argv[i], "--count") == 0)
            max_rounds = read_count(argv[++i]);
        else
            add_url(argv[i]);
    }
    if (fetch_count == 0)
        refuse("there is no URL");
    if (max_rounds > 0 && every == 0)
        refuse("--count needs --every");
}

int main(int argc, char **argv) {
    read_arguments(argc, argv);
    if (fcntl(STDOUT_FILENO, F_GETFD) < 0 || fcntl(STDERR_FILENO, F_GETFD) < 0)
        errx(1, "standard output or error is closed"); /* a socket would get its number */
    if (every > 0 && max_time == 0) /* with no limit, one silent server would stop all rounds */
        max_time = 30;
    if (every > 0)
        add_periodic(every, begin_round, NULL);
    else
        max_rounds = 1;
    begin_round(NULL);
    if (start() < 0)
        err(1, "cannot wait");
    close_loop();
    return exit_code;
}
