/* Each socket has at most one thing that is due to happen: the end of its connect, or the next
 * piece of its reply. A call that would sleep moves the time on to that, or to its timeout. */
#include "fake_network.h"

#include "clock.h"
#include "part.h"
#include "transfer.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

enum { HOSTS_MAX = 200, SOCKETS_MAX = 200, PIECE_MAX = 2000, CALLS_MAX = 5000 };

static struct fake_socket {
    enum { CLOSED, NEW, CONNECTING, CONNECTED, FAILED } state;
    int peer, family, error;
    struct fake_host *host;
    size_t address, replied;
    int64_t due, send_timeout, receive_timeout;
    bool has_unread, has_ended;
    int64_t error_read_at; /* when SO_ERROR gave its error */
} sockets[SOCKETS_MAX];

static struct {
    struct fake_host *host;
    unsigned calls;
} hosts[HOSTS_MAX];
static size_t host_count;

static int64_t now;
static int refused_family, refusal, last_error;
static int idle_calls, endless_reads; /* since bytes last moved; since the time last moved */
static void (*close_watcher)(int fd); /* set if blocking is forbidden */

static int fail(int error) {
    errno = last_error = error;
    return -1;
}

static struct fake_socket *find(int fd) {
    return fd >= 0 && fd < SOCKETS_MAX && sockets[fd].state != CLOSED ? &sockets[fd] : NULL;
}

const char *fake_network_add(struct fake_host *host) {
    must(host_count < HOSTS_MAX, "fake_network_add");
    host->address_count += host->address_count == 0;
    host->reply = host->reply ? host->reply : "";
    host->reply_size = host->reply_size ? host->reply_size : strlen(host->reply);
    hosts[host_count].host = host;
    return format("%zu.test", host_count++);
}

void fake_network_refuse(int family, int error) {
    refused_family = family;
    refusal = error;
}

void fake_network_forbid_blocking(void (*before_close)(int fd)) {
    close_watcher = before_close;
}

int fake_network_open_sockets(void) {
    int count = 0;
    for (int fd = 0; fd < SOCKETS_MAX; fd++)
        count += find(fd) != NULL;
    return count;
}

/* ---- Time ---- */

static void make_unwritable(int fd) {
    static const char filler[64 * 1024];
    int flags = fcntl(fd, F_GETFL);
    fcntl(fd, F_SETFL, flags | O_NONBLOCK);
    while (send(fd, filler, sizeof filler, 0) > 0)
        continue;
    fcntl(fd, F_SETFL, flags);
}

static void end_connect(struct fake_socket *each) {
    char filler[64 * 1024];
    while (recv(each->peer, filler, sizeof filler, MSG_DONTWAIT) > 0)
        continue;
    struct fake_host *host = each->host;
    each->error = host->addresses[each->address].error;
    each->state = each->error ? FAILED : CONNECTED;
    host->is_connected |= !each->error;
    if (host->tried.size < 20)
        buffer_printf(&host->tried, "%s%zu", host->tried.size ? " " : "", each->address + 1);
}

static void send_piece(struct fake_socket *each) {
    const struct fake_host *host = each->host;
    size_t size = host->reply_size - each->replied, most = host->piece ? host->piece : PIECE_MAX;
    size = size < most ? size : most;
    each->has_unread = size > 0 || host->is_endless;
    if (each->has_unread) {
        must(net_send(each->peer, size ? host->reply + each->replied : "x", size ? size : 1),
             "send");
        each->replied += size;
    } else if (!host->stays_open) {
        shutdown(each->peer, SHUT_WR);
        each->has_ended = true;
    }
}

static void set_due(struct fake_socket *each, int64_t due) {
    each->due = due > now ? due : NEVER;
    if (due <= now)
        (each->state == CONNECTING ? end_connect : send_piece)(each);
}

int64_t fake_network_time(void) {
    return now;
}

void fake_network_advance(int64_t duration) {
    now += duration;
    endless_reads = 0;
    for (int fd = 0; fd < SOCKETS_MAX; fd++) {
        if (find(fd))
            set_due(&sockets[fd], sockets[fd].due);
    }
}

static bool has_request(const struct fake_socket *each) {
    return each->host && ends_with(buffer_text(&each->host->request), "\r\n\r\n");
}

static const char *why_stuck(const struct fake_socket *each, const char *call) {
    if (each && strcmp(call, "recv") == 0 && !has_request(each))
        return "the server has not had the whole request: send must go on from where it stopped";
    if (each && each->host->reply_size > 0 && each->replied == each->host->reply_size)
        return "a server need not close: stop when transfer_receive returns false";
    return "the socket has no timeout for this call, or the timeout was rounded down to 0";
}

/* Sleeps until `due`, or for `timeout` if that is sooner and not 0. Returns whether `due` came. */
static bool sleep_until(int64_t due, int64_t timeout, const char *call, const char *cause) {
    int64_t end = timeout > 0 && clock_after(now, timeout) < due ? now + timeout : due;
    if (end == NEVER)
        expect_failed(format("%s to return", call), "that it would sleep for ever", cause);
    fake_network_advance(end - now);
    return end == due;
}

/* ---- What every call goes through ---- */

static void count_call(const char *call) {
    if (++idle_calls < CALLS_MAX)
        return;
    bool is_waiting = last_error == EAGAIN || last_error == EINPROGRESS;
    expect_failed(
        "the fetch to move on",
        format("%d calls that moved no bytes; the last was %s, after \"%s\"", CALLS_MAX, call,
               last_error ? strerror(last_error) : "0 bytes"),
        !is_waiting ? "a result that means the end is taken as \"try again\""
        : close_watcher
            ? "a handler must return to the loop when it gets \"not yet\""
            : "call transfer_check_deadline before each try, and stop if it returns true");
}

static bool can_block(int fd, int flags, const char *call) {
    bool blocks = !(flags & MSG_DONTWAIT) && !(fcntl(fd, F_GETFL) & O_NONBLOCK);
    if (blocks && close_watcher)
        expect_failed("no call that can sleep", format("%s on a blocking socket", call),
                      "call selector_prepare_fd before connect");
    return blocks;
}

static bool is_interrupted(const struct fake_host *host, const char *call, bool blocks) {
    if (host->interrupted_call && strcmp(host->interrupted_call, call) != 0)
        return false;
    size_t i = 0;
    while (hosts[i].host != host)
        i++;
    if (!host->interrupts || hosts[i].calls++ % 2 != 0)
        return false;
    fail(blocks || hosts[i].calls % 4 == 1 ? EINTR : EAGAIN);
    return true;
}

static void expect_connected(const struct fake_socket *each, const char *call) {
    if (each->state != CONNECTED)
        expect_failed(format("%s on a connected socket", call), "one that is not connected",
                      each->state != FAILED ? "wait until connect is over"
                      : close_watcher && each->error
                          ? "a failed connect is writable too: read SO_ERROR"
                      : close_watcher ? "the error from SO_ERROR is ignored, or the failed socket "
                                        "is not closed before the next address is tried"
                                      : "the result of connect is not checked");
}

/* ---- Looking up, and connecting ---- */

/* An address is all zeros, but for a port that numbers the host and the address. */
struct failure fake_resolve(const char *name, const char *port, int flags,
                            struct addrinfo **found) {
    (void)port, (void)flags;
    size_t number = strtoul(name, NULL, 10);
    const struct fake_host *host = hosts[number].host;
    *found = NULL;
    idle_calls = 0;
    if (host->is_missing)
        return (struct failure){STATUS_LOOKUP, "host lookup failed: no such name", 0};
    for (size_t i = host->address_count; i-- > 0;) {
        struct addrinfo *entry = calloc(1, sizeof *entry + sizeof(struct sockaddr_in6));
        must(entry != NULL, "calloc");
        bool is_ipv6 = host->addresses[i].is_ipv6;
        entry->ai_addr = (struct sockaddr *)(entry + 1);
        entry->ai_addr->sa_family = is_ipv6 ? AF_INET6 : AF_INET;
        ((struct sockaddr_in *)(entry + 1))->sin_port = (in_port_t)(number * 3 + i);
        entry->ai_addrlen = is_ipv6 ? sizeof(struct sockaddr_in6) : sizeof(struct sockaddr_in);
        entry->ai_family = entry->ai_addr->sa_family;
        entry->ai_socktype = SOCK_STREAM;
        entry->ai_next = *found;
        *found = entry;
    }
    return (struct failure){STATUS_OK, NULL, 0};
}

void fake_freeaddrinfo(struct addrinfo *list) {
    for (struct addrinfo *next; list; list = next) {
        next = list->ai_next;
        free(list);
    }
}

int fake_socket(int family, int type, int protocol) {
    (void)protocol;
    count_call("socket");
    if (family == refused_family)
        return fail(refusal);
    int ends[2];
    expect_that(socketpair(AF_UNIX, type, 0, ends) == 0 && ends[0] < SOCKETS_MAX,
                "a few sockets at a time, of the type ai_socktype",
                "too many sockets, or another type", "a loop opens sockets and never closes them");
    sockets[ends[0]] = (struct fake_socket){NEW, ends[1], family, .due = NEVER};
    return ends[0];
}

int fake_connect(int fd, const struct sockaddr *address, socklen_t size) {
    struct fake_socket *each = find(fd);
    count_call("connect");
    if (!each)
        return fail(EBADF);
    expect_that(each->state != FAILED, "a new socket for each address",
                "a second connect on a socket that failed",
                "a socket whose connect has failed cannot be used again");
    expect_that(each->family == address->sa_family, "a socket of the same family as the address",
                "a socket of another family",
                "an address may be IPv4 or IPv6, so give ai_family to socket");
    expect_number("the size given to connect", size,
                  each->family == AF_INET ? sizeof(struct sockaddr_in)
                                          : sizeof(struct sockaddr_in6),
                  "the size of an address is in ai_addrlen");
    if (each->state == CONNECTED)
        return fail(EISCONN);
    size_t number = ((const struct sockaddr_in *)(const void *)address)->sin_port;
    each->host = hosts[number / 3].host;
    each->host->fd = fd;
    each->address = number % 3;
    bool blocks = can_block(fd, 0, "connect");
    if (blocks && is_interrupted(each->host, "connect", blocks))
        return -1;
    if (each->state == NEW) {
        each->state = CONNECTING;
        make_unwritable(fd);
        set_due(each, clock_after(now, each->host->addresses[each->address].delay));
    }
    if (each->state == CONNECTING &&
        (!blocks || !sleep_until(each->due, each->send_timeout, "connect", why_stuck(NULL, ""))))
        return fail(EINPROGRESS);
    return each->error ? fail(each->error) : 0;
}

int fake_setsockopt(int fd, int level, int option, const void *value, socklen_t size) {
    struct fake_socket *each = find(fd);
    if (!each)
        return setsockopt(fd, level, option, value, size);
    if (level != SOL_SOCKET || (option != SO_SNDTIMEO && option != SO_RCVTIMEO))
        return 0;
    const struct timeval *time = value;
    expect_number("the size given to setsockopt", size, sizeof *time, "it takes a struct timeval");
    expect_between("tv_usec", time->tv_usec, 0, 999999,
                   "it holds the microseconds left over after the whole seconds; work in int64_t");
    expect_between("tv_sec", time->tv_sec, 0, NEVER / SECOND, "NEVER needs no timeout");
    *(option == SO_SNDTIMEO ? &each->send_timeout : &each->receive_timeout) =
        clock_after(time->tv_sec * SECOND, time->tv_usec * MICROSECOND);
    return 0;
}

int fake_getsockopt(int fd, int level, int option, void *value, socklen_t *size) {
    struct fake_socket *each = find(fd);
    if (!each || level != SOL_SOCKET || option != SO_ERROR)
        return getsockopt(fd, level, option, value, size);
    expect_number("the size given to getsockopt", *size, sizeof(int),
                  "set it to the size of your int before the call");
    expect_that(each->state != FAILED || each->error || each->error_read_at == now,
                "no more events for a socket whose connect has failed", "its handler runs again",
                "the socket is still registered: call hang_up before you try the next address");
    each->error_read_at = now;
    *(int *)value = each->error;
    each->error = 0; /* reading it clears it */
    return 0;
}

/* ---- Sending, receiving and closing ---- */

static ssize_t refuse_to_send(const struct fake_socket *each, int flags) {
    struct sigaction action;
    sigaction(SIGPIPE, NULL, &action);
    if (each->host->send_error == EPIPE && !(flags & MSG_NOSIGNAL) && action.sa_handler == SIG_DFL)
        fail_step("an error from a send on a closed connection", "death by SIGPIPE",
                  "use send, with the flag MSG_NOSIGNAL");
    return fail(each->host->send_error);
}

ssize_t fake_send(int fd, const void *bytes, size_t size, int flags) {
    struct fake_socket *each = find(fd);
    if (!each)
        return send(fd, bytes, size, flags);
    count_call("send");
    expect_connected(each, "send");
    struct fake_host *host = each->host;
    bool blocks = can_block(fd, flags, "send");
    if (is_interrupted(host, "send", blocks))
        return -1;
    if (host->request_max && host->request.size == host->request_max) {
        if (host->send_error)
            return refuse_to_send(each, flags);
        make_unwritable(fd);
        if (blocks)
            sleep_until(NEVER, each->send_timeout, "send", why_stuck(NULL, ""));
        return fail(EAGAIN);
    }
    if (host->send_max && size > host->send_max)
        size = host->send_max;
    if (host->request_max && size > host->request_max - host->request.size)
        size = host->request_max - host->request.size;
    last_error = 0;
    if (size == 0)
        return 0;
    expect_that(host->request.size < 1000, "the request to be sent once", "over 1000 bytes",
                "each send must begin where the last one ended");
    idle_calls = 0;
    buffer_add(&host->request, bytes, size);
    if (has_request(each))
        set_due(each, clock_after(now, host->piece_delay));
    return (ssize_t)size;
}

ssize_t fake_recv(int fd, void *bytes, size_t size, int flags) {
    struct fake_socket *each = find(fd);
    if (!each)
        return recv(fd, bytes, size, flags);
    count_call("recv");
    expect_connected(each, "recv");
    expect_between("the size given to recv", (long long)size, 1, TRANSFER_RECEIVE_MAX,
                   "transfer_receive takes at most TRANSFER_RECEIVE_MAX bytes");
    const struct fake_host *host = each->host;
    expect_that(!host->is_endless || ++endless_reads < CALLS_MAX, "the handler to return",
                "thousands of calls of recv in a row",
                "it reads until EAGAIN, which a fast server never gives: do one recv and return");
    bool blocks = can_block(fd, flags, "recv");
    if (blocks && host->send_max && !has_request(each))
        fail_step("the whole request to be sent before a recv",
                  format("a recv after %zu bytes", host->request.size),
                  "send may take only a part: send the rest, from where it stopped");
    if (is_interrupted(host, "recv", blocks))
        return -1;
    while (!each->has_unread && !each->has_ended) {
        if (!blocks ||
            !sleep_until(each->due, each->receive_timeout, "recv", why_stuck(each, "recv")))
            return fail(EAGAIN);
    }
    last_error = 0;
    if (each->has_ended)
        return host->receive_error ? fail(host->receive_error) : 0;
    idle_calls = 0;
    ssize_t got = recv(fd, bytes, size, MSG_DONTWAIT);
    each->has_unread = net_readable(fd, 0);
    if (!each->has_unread)
        set_due(each, clock_after(now, host->piece_delay));
    errno = EINTR; /* after a success, errno means nothing */
    return got;
}

ssize_t fake_write(int fd, const void *bytes, size_t size) {
    return find(fd) ? fake_send(fd, bytes, size, 0) : write(fd, bytes, size);
}

ssize_t fake_read(int fd, void *bytes, size_t size) {
    return find(fd) ? fake_recv(fd, bytes, size, 0) : read(fd, bytes, size);
}

int fake_poll(struct pollfd *list, nfds_t count, int milliseconds) {
    const struct fake_socket *each = count == 1 ? find(list->fd) : NULL;
    if (!each)
        return poll(list, count, milliseconds);
    count_call("poll");
    if (poll(list, 1, 0) == 0 && milliseconds != 0)
        sleep_until(each->due, milliseconds * MILLISECOND, "poll", why_stuck(each, "poll"));
    return poll(list, 1, 0);
}

int fake_close(int fd) {
    struct fake_socket *each = find(fd);
    if (each && close_watcher)
        close_watcher(fd);
    if (each) {
        close(each->peer);
        each->state = CLOSED;
    }
    if (fd >= 0 && close(fd) < 0)
        expect_failed("each socket to be closed once", format("a second close of %d", fd),
                      "its number was kept after the close, and may by then be another socket's");
    errno = EBADF; /* even a call that succeeds may change it */
    return fd < 0 ? -1 : 0;
}
