/* Stage 1: a blocking socket. It fetches the URLs one after another, and prints each reply. */
#define _DEFAULT_SOURCE 1 /* ask for POSIX as well as standard C */
#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <netdb.h>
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
};

static struct fetch fetches[MAX_URLS];
static int fetch_count, exit_code;

/* Closes the socket. Prints the reply, or `error` if there is one. */
static void finish(struct fetch *fetch, const char *error) {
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

/* The four steps. Each one blocks until it can go on. Returns NULL, or what went wrong. */
static const char *get(struct fetch *fetch) {
    const char *error = look_up(fetch);
    if (error)
        return error;

    fetch->fd = socket(AF_INET, SOCK_STREAM, 0);
    if (fetch->fd == -1 || connect(fetch->fd, &fetch->address, sizeof fetch->address) < 0)
        return strerror(errno);

    /* The request is short and the send buffer is empty, so one send takes all of it. */
    if (send(fetch->fd, fetch->request, strlen(fetch->request), MSG_NOSIGNAL) < 0)
        return strerror(errno);

    ssize_t got; /* recv returns what has come so far, and 0 when the server has closed */
    while ((got = recv(fetch->fd, fetch->reply + fetch->size, MAX_REPLY_SIZE - fetch->size, 0)) > 0)
        fetch->size += (size_t)got;
    return got < 0 ? strerror(errno) : NULL;
}

/* ---- The command line ---- */

static _Noreturn void refuse(const char *why) {
    errx(2, "%s\nusage: [http://]host[:port][/path]...", why);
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

static void read_arguments(int argc, char **argv) {
    for (int i = 1; i < argc; i++)
        add_url(argv[i]);
    if (fetch_count == 0)
        refuse("there is no URL");
}

int main(int argc, char **argv) {
    read_arguments(argc, argv);
    for (int i = 0; i < fetch_count; i++)
        finish(&fetches[i], get(&fetches[i]));
    return exit_code;
}
