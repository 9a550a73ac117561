/* Stage 4: PeriodicCallback. It fetches the URLs again and again, at a steady interval. */
#include <assert.h>
#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <poll.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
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

/* ---- The callback queue and the waker ---- */

struct task {
    callback *function;
    void *arg;
};

static struct task queue[MAX_URLS]; /* each URL has at most one callback waiting */
static size_t queue_size;
static int waker[2]; /* a pipe: bytes written to [1] can be read from [0] */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Any thread may call this. The byte makes waker[0] readable, and that ends the loop's wait. */
static void add_callback(callback *function, void *arg) {
    pthread_mutex_lock(&lock);
    assert(queue_size < MAX_URLS);
    queue[queue_size++] = (struct task){function, arg};
    if (write(waker[1], "x", 1) < 0 && errno != EAGAIN) /* a full pipe is readable already */
        warn("cannot wake the loop");
    pthread_mutex_unlock(&lock);
}

/* A byte that stayed in the pipe would end every later wait too. */
static void drain_waker(void *unused) {
    (void)unused;
    char bytes[64];
    while (read(waker[0], bytes, sizeof bytes) > 0)
        continue;
}

/* It runs a copy of the queue, so a callback that is added meanwhile waits for the next turn. */
static void run_callbacks(void) {
    struct task copy[MAX_URLS];
    pthread_mutex_lock(&lock);
    size_t count = queue_size;
    memcpy(copy, queue, count * sizeof *copy);
    queue_size = 0;
    pthread_mutex_unlock(&lock);
    for (size_t i = 0; i < count; i++)
        copy[i].function(copy[i].arg);
}

/* ---- Timeouts ---- */

struct timeout {
    double deadline;
    struct task task;
    struct timeout *next;
};
static struct timeout *timeouts; /* a linked list, with the earliest deadline first */

/* In seconds, on a clock that does not jump when someone sets the date. */
static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* The caller owns `timeout`, and keeps it until it has run or has been removed. */
static void add_timeout(struct timeout *timeout, double deadline, callback *function, void *arg) {
    struct timeout **link = &timeouts;
    while (*link && (*link)->deadline <= deadline)
        link = &(*link)->next;
    *timeout = (struct timeout){deadline, {function, arg}, *link};
    *link = timeout;
}

static void remove_timeout(const struct timeout *timeout) {
    struct timeout **link = &timeouts;
    while (*link && *link != timeout)
        link = &(*link)->next;
    if (*link)
        *link = timeout->next;
}

static void run_timeouts(void) {
    double time = now();
    while (timeouts && timeouts->deadline <= time) {
        struct task task = timeouts->task;
        timeouts = timeouts->next;
        task.function(task.arg);
    }
}

/* ---- The loop ---- */

/* In milliseconds, until the first deadline. The + 1 rounds up, so the wait is never too short. */
static int time_to_wait(void) {
    if (!timeouts)
        return -1;
    double seconds = timeouts->deadline - now();
    return seconds > 0 ? (int)(seconds * 1000) + 1 : 0;
}

static bool stopped;

/* The event loop. One trip round it is a turn. */
static bool start(void) {
    while (!stopped) {
        run_callbacks();
        run_timeouts();
        if (!stopped && !wait_and_run_handlers(time_to_wait()))
            return false;
    }
    return true;
}

/* ---- PeriodicCallback ---- */

struct periodic {
    double interval;
    struct task task;
    struct timeout timeout;
};

/* The next deadline is counted from this one, and not from now. Those already past are skipped. */
static void tick(void *arg) {
    struct periodic *periodic = arg;
    periodic->task.function(periodic->task.arg);
    double beat = periodic->timeout.deadline;
    long missed = (long)((now() - beat) / periodic->interval);
    double next_beat = beat + (double)(missed + 1) * periodic->interval;
    add_timeout(&periodic->timeout, next_beat, tick, periodic);
}

static void add_periodic(struct periodic *periodic, double seconds, callback *function, void *arg) {
    *periodic = (struct periodic){.interval = seconds, .task = {function, arg}};
    add_timeout(&periodic->timeout, now() + seconds, tick, periodic);
}

/* ---- The fetcher ---- */

struct fetch {
    const char *url;
    char host[MAX_URL_SIZE + 1], port[6], request[MAX_URL_SIZE + 64], reply[MAX_REPLY_SIZE];
    struct sockaddr address; /* of the server: an IPv4 address and a port */
    int fd;                  /* the socket, or -1 until there is one */
    size_t size;             /* of the reply so far */
    struct timeout timeout;
    pthread_t thread;
    const char *lookup_error;
    bool finished, looking_up;
};

static struct fetch fetches[MAX_URLS];
static int fetch_count, unfinished, exit_code;
static double max_time; /* for each URL, or 0 for no limit */
static double every;    /* the interval between rounds, or 0 for only one round */
static long rounds_done, max_rounds;

/* Closes the socket. Prints the reply, or `error` if there is one. */
static void finish(struct fetch *fetch, const char *error) {
    fetch->finished = true;
    remove_timeout(&fetch->timeout);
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
    if (--unfinished == 0 && (++rounds_done == max_rounds || ferror(stdout)))
        stopped = true; /* that was the final round, or nothing more can be printed */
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

static callback timed_out, resolved, connected, readable;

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
        add_timeout(&fetch->timeout, now() + max_time, timed_out, fetch);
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

/* A round fetches every URL once. If the previous round is still going, this one is dropped. */
static void begin_round(void *unused) {
    (void)unused;
    if (unfinished > 0 || stopped)
        return;
    exit_code = 0; /* only the final round decides it */
    unfinished = fetch_count;
    for (int i = 0; i < fetch_count; i++)
        get(&fetches[i]);
}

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
    snprintf(fetch->host, sizeof fetch->host, "%.*s", (int)(host_end - host), host);
    snprintf(fetch->port, sizeof fetch->port, "%ld", port);
    snprintf(fetch->request, sizeof fetch->request, "GET %s HTTP/1.0\r\nHost: %.*s\r\n\r\n",
             *path ? path : "/", (int)(path - host), host);
    return true;
}

/* Returns -1 unless the text has only `allowed` characters, and is a number up to a million. */
static double read_number(const char *text, const char *allowed) {
    if (!text || strspn(text, allowed) != strlen(text))
        return -1;
    char *end;
    double number = strtod(text, &end);
    return *end == '\0' && number <= 1e6 ? number : -1;
}

static bool read_arguments(int argc, char **argv) {
    bool valid = true;
    for (int i = 1; i < argc && valid; i++) {
        if (strcmp(argv[i], "--max-time") == 0)
            valid = (max_time = read_number(argv[++i], "0123456789.")) >= 0.001;
        else if (strcmp(argv[i], "--every") == 0)
            valid = (every = read_number(argv[++i], "0123456789.")) >= 0.001;
        else if (strcmp(argv[i], "--count") == 0)
            valid = (max_rounds = (long)read_number(argv[++i], "0123456789")) > 0;
        else
            valid = add_url(argv[i]);
    }
    return valid && fetch_count > 0 && (every > 0 || max_rounds == 0);
}

int main(int argc, char **argv) {
    if (!read_arguments(argc, argv))
        errx(2, "usage: [--max-time SEC] [--every SEC [--count N]] [http://]host[:port][/path]...\n"
                "SEC is a number of seconds, from 0.001 to 1000000.\n"
                "Give 1 to 100 URLs, each of at most 1000 ASCII characters, with no space or #.");
    if (fcntl(STDOUT_FILENO, F_GETFD) < 0 || fcntl(STDERR_FILENO, F_GETFD) < 0)
        errx(1, "standard output or error is closed"); /* a socket would get its number */
    if (pipe(waker) < 0 || !prepare_fd(waker[0]) || !prepare_fd(waker[1]))
        err(1, "cannot make the waker");
    add_handler(waker[0], POLLIN, drain_waker, NULL);
    if (every > 0 && max_time == 0) /* with no limit, one silent server would stop all rounds */
        max_time = 30;
    static struct periodic rounds;
    if (every > 0)
        add_periodic(&rounds, every, begin_round, NULL);
    else
        max_rounds = 1;
    begin_round(NULL);
    if (!start())
        err(1, "poll");
    pthread_mutex_lock(&lock); /* never unlocked, so that a late lookup cannot use the waker */
    close(waker[0]);
    close(waker[1]);
    return exit_code;
}
