/* Starts the relay, and drives sockets on both sides of it. */
#include "check_rig.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* A prime, so that a lost or repeated buffer does not leave the pattern as it should be. */
enum { PATTERN_SIZE = 65521 };

#define EXITS_EARLY                                                                                \
    "it refuses good settings (a time may be 0), or bind fails, or the loop is not started"

struct rig rig;

static void expect_running(const char *cause) {
    if (process_is_running(rig.relay))
        return;
    int number = rig.relay->signal;
    expect_failed("the relay to go on running",
                  number ? format("death by signal %d (%s)", number, strsignal(number))
                         : format("exit code %d", rig.relay->exit_code),
                  number == SIGPIPE ? "a send to a peer that has gone raises SIGPIPE; ignore it"
                                    : cause);
}

/* If the relay has just died, that is the better thing to report. Its sockets close first. */
static _Noreturn void fail(const char *expected, const char *seen, const char *cause) {
    sleep_seconds(0.05);
    if (rig.relay->running)
        expect_running(cause);
    expect_failed(expected, seen, cause);
}

/* A `seen` of NULL stands for "nothing happened". */
void keep_waiting_with(double limit, const char *expected, const char *seen, const char *cause) {
    expect_running(cause);
    if (seconds_now() > limit)
        expect_failed(expected,
                      seen ? format("%s, after %g seconds", seen, scaled(PATIENCE))
                           : format("that this did not happen in %g seconds", scaled(PATIENCE)),
                      cause);
    sleep_seconds(0.001);
}

void keep_waiting(double limit, const char *expected, const char *cause) {
    keep_waiting_with(limit, expected, NULL, cause);
}

/* ---- The relay ---- */

/* Small buffers fill sooner. */
static void shrink_buffers(int fd) {
    setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &(int){128 * KIB}, sizeof(int));
    setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){128 * KIB}, sizeof(int));
}

static int prepared(int fd) {
    must(fd >= 0 && fcntl(fd, F_SETFL, O_NONBLOCK) == 0 && fcntl(fd, F_SETFD, FD_CLOEXEC) == 0,
         "make a socket");
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    shrink_buffers(fd);
    return fd;
}

int new_upstream(void) {
    return prepared(net_listen(AF_INET));
}

const char *settings_text(int upstream_port, struct times times) {
    return format("upstream %d\nidle_ms %d\nstats_ms %d\ndrain_ms %d\n", upstream_port,
                  times.idle_ms, times.stats_ms, times.drain_ms);
}

void save_settings(const char *text) {
    must(rename(temp_file("draft", text), temp_path(SETTINGS)) == 0, "rename");
}

void launch_relay(struct command command) {
    const char *const *any_port = ARGS("0", SETTINGS);
    command.program = command.program ? command.program : learner_program();
    command.args = command.args ? command.args : any_port;
    command.cwd = temp_dir();
    raise_descriptor_limit();
    rig.relay = process_start(command);
    double limit = seconds_now() + scaled(PATIENCE);
    while (!strchr(rig.relay->out.data, '\n')) {
        expect_running(EXITS_EARLY);
        if (seconds_now() > limit)
            expect_failed("the line \"" LISTENING "PORT\"", "no line",
                          "standard output is not flushed after the line");
        sleep_seconds(0.001);
    }
    const char *line = lines_of(rig.relay->out.data).items[0];
    expect_contains("its first line", line, LISTENING, "the first line must be the address");
    rig.port = (int)strtol(line + strlen(LISTENING), NULL, 10);
    expect_text("its first line", line, format(LISTENING "%d", rig.port), "it has extra text");
    expect_between("the port that it prints", rig.port, 1, 65535, "ask getsockname for the port");
}

void start_relay(struct times times, struct command command) {
    rig.upstream = new_upstream();
    save_settings(settings_text(net_port(rig.upstream), times));
    launch_relay(command);
}

/* SIGTERM belongs to a late step, but Valgrind reports nothing after SIGKILL. */
void end_relay(void) {
    expect_running("it must run until it gets a signal");
    process_stop(rig.relay, valgrind_is_on() ? SIGTERM : SIGKILL);
}

const char *last_line(void) {
    struct args lines = lines_of(rig.relay->out.data);
    return lines.items[lines.count - 1];
}

void await_output(const char *text, int times, const char *cause) {
    const char *expected = format("%s on standard output%s", escaped(text, strlen(text)),
                                  times > 1 ? format(", %d times", times) : "");
    double limit = seconds_now() + scaled(PATIENCE);
    for (expect_running(cause); occurrences(rig.relay->out.data, text) < times;
         expect_running(cause)) {
        if (seconds_now() > limit)
            expect_failed(expected, format("no more than this last line: %s", last_line()), cause);
        sleep_seconds(0.001);
    }
}

int count_errors(void) {
    process_is_running(rig.relay);
    return occurrences(format("\n%s", rig.relay->err.data), "\nrelay: ");
}

void expect_only_named_lines(void) {
    process_is_running(rig.relay);
    for (const char *line = rig.relay->out.data, *end; (end = strchr(line, '\n')); line = end + 1) {
        if (!starts_with(line, LISTENING) && !starts_with(line, "stats open=") &&
            !starts_with(line, "draining\n"))
            expect_failed("only the task's lines on standard output",
                          escaped(line, (size_t)(end - line)),
                          "other messages belong on standard error");
    }
}

/* Where there is no /proc to ask, a short wait stands in for the answer. */
static bool is_asleep(void) {
    char path[64], text[512] = "";
    snprintf(path, sizeof path, "/proc/%ld/stat", (long)rig.relay->pid);
    FILE *file = fopen(path, "r");
    if (!file) {
        sleep_seconds(0.02);
        return true;
    }
    const char *name_end = fgets(text, sizeof text, file) ? strrchr(text, ')') : NULL;
    fclose(file);
    return name_end && name_end[2] == 'S';
}

void await_sleep(const char *cause) {
    double limit = seconds_now() + scaled(PATIENCE);
    for (int looks = 0; (looks = is_asleep() ? looks + 1 : 0) < 3;)
        keep_waiting_with(limit, "the relay to sleep, since it has nothing to do",
                          "that it still spins", cause);
}

/* ---- Making connections ---- */

enum side other(enum side side) {
    return side == CLIENT ? UPSTREAM : CLIENT;
}

const char *name_of(enum side side) {
    return side == CLIENT ? "the client" : "the upstream";
}

static int begin_connect(int port) {
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int fd = prepared(socket(AF_INET, SOCK_STREAM, 0));
    if (connect(fd, (struct sockaddr *)&address, sizeof address) == 0 || errno == EINPROGRESS)
        return fd;
    int error = errno;
    close(fd);
    errno = error;
    return -1;
}

static bool is_writable(int fd, int milliseconds) {
    return poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, milliseconds) > 0;
}

static int take_error(int fd) {
    int error = 0;
    must(getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error}) == 0,
         "getsockopt");
    return error;
}

int dial(const char *cause) {
    int fd = begin_connect(rig.port), error = errno;
    if (fd >= 0) {
        AWAIT(is_writable(fd, 10), "a client's connect to succeed", cause);
        error = take_error(fd);
    }
    if (error != 0 && error != ECONNRESET)
        fail("a client's connect to succeed", strerror(error), cause);
    if (error != 0 && fd >= 0)
        close(fd);
    return error == 0 ? fd : -1;
}

int accept_upstream(const char *cause) {
    AWAIT(net_readable(rig.upstream, 0.01), "the relay to connect to the upstream", cause);
    return prepared(accept(rig.upstream, NULL, NULL));
}

struct link link_of(int client, int upstream) {
    static size_t made;
    made += 2;
    return (struct link){.fd = {client, upstream}, .seed = {made * 101, (made + 1) * 101}};
}

struct link open_link(const char *cause) {
    int client = dial(cause);
    if (client < 0)
        fail("a new client to be served", "a reset", cause);
    return link_of(client, accept_upstream(cause));
}

static int blocker;

bool can_block_upstream(void) {
#ifdef __linux__
    return true;
#else
    return false;
#endif
}

/* On Linux, a queue of length 0 holds one connection, and the kernel ignores any more. The other
 * end tries again after a second. */
void block_upstream(void) {
    if (!can_block_upstream())
        skip("only on Linux can the check keep a connect pending");
    must(listen(rig.upstream, 0) == 0, "listen");
    blocker = net_connect(net_port(rig.upstream));
    must(blocker >= 0 && net_readable(rig.upstream, scaled(PATIENCE)), "fill the queue");
}

void unblock_upstream(void) {
    close(accept_upstream(NULL));
    close(blocker);
    must(listen(rig.upstream, SOMAXCONN) == 0, "listen");
}

/* ---- Bytes ---- */

/* PATTERN_SIZE bytes of a stream, from this position on. Every value occurs, and NUL too. */
static const char *pattern_at(size_t position) {
    static char pattern[2 * PATTERN_SIZE];
    static uint32_t seed;
    for (size_t i = seed ? PATTERN_SIZE : 0; i < PATTERN_SIZE; i++) {
        seed = seed * 1664525 + 1013904223;
        pattern[i] = pattern[i + PATTERN_SIZE] = (char)(seed >> 24);
    }
    return pattern + position % PATTERN_SIZE;
}

long push(struct link *link, enum side from, size_t most) {
    ssize_t size = send(link->fd[from], pattern_at(link->seed[from] + link->sent[from]),
                        most < PATTERN_SIZE ? most : PATTERN_SIZE, MSG_NOSIGNAL);
    if (size < 0)
        return errno == EAGAIN ? 0 : -1;
    link->sent[from] += (size_t)size;
    return size;
}

static size_t push_or_fail(struct link *link, enum side from, size_t most, const char *cause) {
    long size = push(link, from, most);
    if (size < 0)
        fail(format("%s to be able to send", name_of(from)), strerror(errno), cause);
    return (size_t)size;
}

static const char *all_bytes(const struct link *link, enum side from) {
    return format("all %zu bytes from %s to reach %s", link->sent[from], name_of(from),
                  name_of(other(from)));
}

static size_t pull(struct link *link, enum side from, const char *cause) {
    static char bytes[PATTERN_SIZE];
    size_t arrived = link->arrived[from];
    ssize_t size = recv(link->fd[other(from)], bytes, sizeof bytes, 0);
    if (size < 0 && errno == EAGAIN)
        return 0;
    if (size <= 0)
        fail(all_bytes(link, from),
             format("%zu bytes, and then %s", arrived, size < 0 ? "a reset" : "the end"), cause);
    if (arrived + (size_t)size > link->sent[from] ||
        memcmp(bytes, pattern_at(link->seed[from] + arrived), (size_t)size) != 0)
        fail(all_bytes(link, from), format("%zu right bytes, and later some wrong ones", arrived),
             "bytes are lost or sent twice after a short send, or a buffer is shared, or the "
             "bytes are treated as a string");
    link->arrived[from] += (size_t)size;
    return (size_t)size;
}

/* Moves what it can without waiting, and returns how many bytes that was. */
static size_t advance(struct link *link, enum side from, size_t goal, const char *cause) {
    size_t moved = 0;
    if (link->sent[from] < goal)
        moved += push_or_fail(link, from, goal - link->sent[from], cause);
    return moved + (link->arrived[from] < goal ? pull(link, from, cause) : 0);
}

/* Stream number n is the one from side n % 2 of link n / 2. */
void transfer(struct link *links, size_t count, size_t up, size_t down, const char *cause) {
    size_t *goals = lasting(2 * count * sizeof *goals);
    for (size_t n = 0; n < 2 * count; n++)
        goals[n] = links[n / 2].sent[n % 2] + (n % 2 == CLIENT ? up : down);
    for (double progress_at = seconds_now();;) {
        size_t moved = 0, late = SIZE_MAX;
        for (size_t n = 0; n < 2 * count; n++) {
            moved += advance(&links[n / 2], (enum side)(n % 2), goals[n], cause);
            late = links[n / 2].arrived[n % 2] < goals[n] ? n : late;
        }
        if (late == SIZE_MAX)
            return;
        struct link *link = &links[late / 2];
        enum side from = (enum side)(late % 2);
        if (moved > 0 || net_readable(link->fd[other(from)], 0.001))
            progress_at = seconds_now();
        else if (seconds_now() > progress_at + scaled(PATIENCE) || !process_is_running(rig.relay))
            fail(all_bytes(link, from), format("%zu bytes, and no more", link->arrived[from]),
                 cause);
        sleep_seconds(0); /* which obeys an interruption */
    }
}

void talk(struct link *link, const char *cause) {
    transfer(link, 1, 23, 45, cause);
}

void fill(struct link *link, enum side from) {
    do {
        while (push_or_fail(link, from, PATTERN_SIZE,
                            "it aborts a connection that has not failed") > 0) {
            if (link->sent[from] - link->arrived[from] > FLOOD_SIZE)
                fail(format("the relay to stop reading from %s while %s does not read",
                            name_of(from), name_of(other(from))),
                     format("that it took over %d MiB", FLOOD_SIZE / MIB),
                     "it keeps, or throws away, all that it cannot send");
        }
        await_sleep("it still asks for READ with a full buffer, or repeats send after EAGAIN");
    } while (is_writable(link->fd[from], 0));
}

/* ---- Ends ---- */

void half_close(struct link *link, enum side side) {
    if (shutdown(link->fd[side], SHUT_WR) < 0)
        fail(format("%s to be still connected", name_of(side)), "a reset",
             "the relay ended the connection before both directions had ended");
}

void expect_end(int fd, enum side side, const char *cause) {
    const char *expected = format("%s to see the end of the stream", name_of(side));
    AWAIT(net_readable(fd, 0.01), expected, cause);
    ssize_t size = recv(fd, &(char){0}, 1, 0);
    if (size != 0)
        fail(expected, size < 0 ? "a reset" : "bytes that nobody sent", cause);
}

void expect_reset(int fd, enum side side, const char *cause) {
    static char bytes[PATTERN_SIZE];
    const char *expected = format("%s to see a reset", name_of(side));
    double limit = seconds_now() + scaled(PATIENCE);
    for (ssize_t size = 1; fd >= 0 && size > 0;) {
        while (!net_readable(fd, 0.01))
            keep_waiting(limit, expected, cause);
        if ((size = recv(fd, bytes, sizeof bytes, 0)) == 0)
            fail(expected, "an ordinary end of the stream",
                 "the socket is closed without SO_LINGER, or an error is taken for the "
                 "end of the stream, or the relay exits without aborting");
    }
}

void close_link(struct link *link) {
    close_link_from(link, CLIENT);
}

void close_link_from(struct link *link, enum side first) {
    for (int i = 0; i < 2; i++) {
        enum side side = i == 0 ? first : other(first);
        half_close(link, side);
        expect_end(link->fd[other(side)], other(side), "the end is not passed on");
    }
    close(link->fd[CLIENT]);
    close(link->fd[UPSTREAM]);
}
