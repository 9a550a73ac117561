/* Starts the relay, and drives sockets on both sides of it. */
#include "check_rig.h"

#include "ioloop.h"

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
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

/* A prime, so that a lost or repeated buffer does not leave the pattern as it should be. */
enum { PATTERN_SIZE = 65521 };

/* Far more than the kernel's buffers hold between a sender and a receiver. */
enum { FLOOD_SIZE = 96 * MIB };

enum { TICK_MS = 50 };

static double patience_seconds = 5;

/* Just before a count of milliseconds in 32 bits overflows, and not at a whole second. */
#define CLOCK_START (INT64_C(4294961700) * IOLOOP_MILLISECOND)

#define NOT_ASLEEP "it asks for an event that it does not use, or blocks outside the loop"

struct rig rig;

/* ---- Failing ---- */

static void expect_running(const char *cause) {
    if (process_is_running(rig.relay))
        return;
    int number = rig.relay->signal;
    (rig.probe->runs > 0 ? fail_step : expect_failed)(
        "the relay to go on running",
        number ? format("death by signal %d (%s)", number, strsignal(number))
               : format("exit code %d", rig.relay->exit_code),
        number == SIGPIPE ? "a send to a peer that has gone raises SIGPIPE; ignore it" : cause);
}

/* If the relay has just died, that is the better thing to report. Its sockets close first. */
static _Noreturn void fail(const char *expected, const char *seen, const char *cause) {
    if (rig.relay->running)
        await_sleep(cause);
    if (rig.is_about_bytes)
        fail_step(expected, seen, cause);
    expect_failed(expected, seen, cause);
}

/* ---- Time ---- */

static bool is_asleep(void) {
    return rig.probe->answered == rig.probe->asked;
}

static void allow_time(int ms) {
    rig.probe->until += ms * IOLOOP_MILLISECOND;
    rig.probe->asked++;
}

struct patience new_patience(void) {
    return (struct patience){seconds_now() + scaled(patience_seconds), 5000};
}

/* Waits for a moment. Returns false if the patience has run out. */
static bool tick(struct patience *patience) {
    if (!rig.holds_clock && patience->ms_left > 0 && is_asleep()) {
        patience->ms_left -= TICK_MS;
        allow_time(TICK_MS);
    }
    sleep_seconds(0.0005);
    return seconds_now() < patience->real_limit;
}

void keep_waiting(struct patience *patience, const char *expected, const char *cause) {
    expect_running(cause);
    if (!tick(patience))
        expect_failed(expected, "that this did not happen", cause);
}

static void run_for(int ms, int64_t most_wakes, const char *cause) {
    rig.probe->most_wakes = most_wakes;
    allow_time(ms);
    struct patience patience = {.real_limit = new_patience().real_limit};
    for (int64_t turns = rig.probe->turns; !is_asleep();) {
        keep_waiting(&patience, "the relay to sleep in ioloop_start, with nothing to do", cause);
        if (turns != rig.probe->turns) { /* it is only slow; even a spin is over after a count */
            turns = rig.probe->turns;
            patience.real_limit = new_patience().real_limit;
        }
    }
    rig.probe->most_wakes = INT64_MAX;
    if (rig.probe->has_spun)
        note_slip(SLIP_RULE, "the relay to sleep when it has nothing to do", "a spin", cause);
}

int relay_ms(void) {
    return (int)((rig.probe->until - CLOCK_START) / IOLOOP_MILLISECOND);
}

void pass_time(int ms) {
    run_for(0, INT64_MAX, NOT_ASLEEP);
    rig.probe->wakes = 0;
    run_for(ms, 10 + 2 * (int64_t)ms, NOT_ASLEEP);
    if (rig.probe->wakes > 5 + (int64_t)rig.wakes_per_second * ms / 1000)
        note_slip(SLIP_RULE, format("it to wake at most %d times a second", rig.wakes_per_second),
                  format("%d wakes in %d ms, with nothing to do", (int)rig.probe->wakes, ms),
                  "a short timeout or periodic looks for work; wait for the event itself");
}

void leap_time(int ms) {
    pass_time(0);
    run_for(ms, 0, NOT_ASLEEP);
}

void await_sleep(const char *cause) {
    run_for(0, INT64_MAX, cause);
    if (!rig.holds_clock)
        pass_time(1000);
}

int allowed_lateness(int limit_ms) {
    return limit_ms == 0 ? 250 : limit_ms / 4 + 1000;
}

void expect_not_aborted(int fd, const char *cause) {
    if (fd < 0 || net_readable(fd, 0))
        expect_failed("the connection to be open until its time is up", "an earlier end", cause);
}

void expect_abort_in_time(int fd, enum side side, int since, int limit_ms) {
    if (relay_ms() < since + limit_ms - 2) {
        pass_time(since + limit_ms - 2 - relay_ms());
        expect_not_aborted(fd, "the time is counted from too early, or is rounded down, or is in "
                               "the wrong unit: the loop counts nanoseconds");
    }
    pass_time(since + limit_ms + allowed_lateness(limit_ms) - relay_ms());
    AWAIT(
        net_readable(fd, 0.01),
        format("an abort after %d ms, or up to %d ms later", limit_ms, allowed_lateness(limit_ms)),
        "the time is too long, or does not run in this case, or something starts it again");
    expect_reset(fd, side, NULL);
}

/* ---- Output and descriptors ---- */

static struct args output_lines(void) {
    process_is_running(rig.relay);
    return lines_of(rig.relay->out.data);
}

int count_lines(const char *line) {
    struct args lines = output_lines();
    int count = 0;
    for (size_t i = 0; i < lines.count; i++)
        count += strcmp(lines.items[i], line) == 0;
    return count;
}

const char *stats_line(long long open, long long total, long long up, long long down) {
    return format("stats open=%lld total=%lld up=%lld down=%lld", open, total, up, down);
}

/* Any line with just four numbers is taken for statistics. Returns NULL for another line. */
static const char *as_stats(const char *line) {
    long long numbers[5];
    size_t count = 0;
    for (char *rest = (char *)line; count < 5 && (rest = strpbrk(rest, "0123456789"));)
        numbers[count++] = strtoll(rest, &rest, 10);
    return count == 4 ? stats_line(numbers[0], numbers[1], numbers[2], numbers[3]) : NULL;
}

struct args printed_stats(void) {
    struct args lines = output_lines(), stats = {0};
    for (size_t i = 0; i < lines.count; i++) {
        if (as_stats(lines.items[i]))
            args_add(&stats, as_stats(lines.items[i]));
    }
    return stats;
}

void await_stats(const char *line, const char *cause) {
    size_t before = printed_stats().count;
    struct args all = {0};
    for (int i = 0; i < 5 && (all.count <= before || strcmp(all.items[all.count - 1], line) != 0);
         i++) {
        pass_time(1000);
        all = printed_stats();
    }
    expect_text("the last statistics", all.count > before ? all.items[all.count - 1] : "", line,
                cause);
}

/* If no line on standard error has the right start, any line but the reloader's counts. */
int count_errors(void) {
    process_is_running(rig.relay);
    const char *text = format("\n%s", rig.relay->err.data);
    int right = occurrences(text, "\nrelay: ");
    int any = occurrences(text, "\n") - 1 - occurrences(text, "\nautoreload: ");
    if (right == 0 && any > 0)
        note_slip(SLIP_WORDING, "an error line that starts with \"relay: \"",
                  lines_of(text).items[1], NULL);
    return right > 0 ? right : any;
}

static void expect_named_lines(void) {
    const char *listening = format("listening on 127.0.0.1:%d", rig.probe->port);
    const char *named = "";
    struct args lines = output_lines();
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i], *right = as_stats(line);
        if (!right)
            right = i > 0 && strcmp(line, "draining") == 0 ? line : listening;
        named = format("%s\n", right);
        if (strcmp(line, right) != 0)
            note_slip(SLIP_WORDING, i == 0 ? listening : "only the task's lines, to the letter",
                      line,
                      "a word or the port (ntohs?) is wrong, or a note is not on standard error");
    }
    if (count_lines(listening) != rig.probe->runs || !ends_with(rig.relay->out.data, named))
        note_slip(SLIP_WORDING, format("the line \"%s\", once in each run", listening),
                  escaped(rig.relay->out.data, strnlen(rig.relay->out.data, 200)), NULL);
    if (rig.probe->has_held_back_output)
        note_slip(SLIP_RULE, "each line to be flushed at once", "a line that was still in stdio",
                  "call fflush after each line, or setvbuf once");
}

void expect_common_rules(void) {
    expect_named_lines();
    if (*rig.probe->broken_rule)
        note_slip(SLIP_RULE, rig.probe->broken_rule, rig.probe->culprit,
                  strstr(rig.probe->broken_rule, "signal")
                      ? "let the handler only stop the loop, and do the rest in main"
                      : "a socket lacks ioloop_prepare_fd, or the call waits in place of the loop");
}

/* A relay may keep a spare descriptor or two. */
void expect_all_closed(const char *cause) {
    struct patience patience = new_patience();
    while (count_descriptors(rig.relay->pid) > rig.descriptors + 2 && tick(&patience))
        continue;
    long left = count_descriptors(rig.relay->pid) - rig.descriptors;
    if (left > 2)
        note_slip(SLIP_LEAK, "every descriptor that is finished with to be closed",
                  format("%ld left open", left), cause);
}

/* ---- The relay ---- */

/* Small buffers fill sooner. */
static int prepared(int fd) {
    must(fd >= 0 && fcntl(fd, F_SETFL, O_NONBLOCK) == 0 && fcntl(fd, F_SETFD, FD_CLOEXEC) == 0,
         "make a socket");
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &(int){128 * KIB}, sizeof(int));
    setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){128 * KIB}, sizeof(int));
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

static struct probe *map_new_probe(const char *path) {
    int fd = open(path, O_RDWR | O_CREAT, 0600);
    must(fd >= 0 && ftruncate(fd, sizeof(struct probe)) == 0, "make the probe's file");
    struct probe *probe = mmap(NULL, sizeof *probe, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    must(probe != MAP_FAILED, "mmap");
    close(fd);
    probe->now = probe->until = CLOCK_START;
    probe->most_wakes = INT64_MAX;
    probe->compares_memory = !valgrind_is_on();
    return probe;
}

void spawn_relay(struct setup setup) {
    static int count;
    const char *path = temp_path(format("probe%d", count++));
    rig.probe = map_new_probe(path);
    rig.probe->faults = setup.faults;
    rig.holds_clock = false;
    rig.wakes_per_second = setup.max_descriptors ? 150 : 75;
    raise_descriptor_limit();
    rig.relay = process_start((struct command){
        .program = setup.program ? setup.program : learner_program(),
        .args = setup.args ? setup.args : ARGS("0", SETTINGS),
        .env = ARGS(format(PROBE_FILE "=%s", path),
                    setup.backend ? format("IOLOOP_BACKEND=%s", setup.backend) : NULL),
        .cwd = temp_dir(),
        .max_descriptors = setup.max_descriptors,
        .ignored_signal = setup.has_sigpipe && !rig.stops_cleanly ? 0 : SIGPIPE});
}

void launch_relay(struct setup setup) {
    spawn_relay(setup);
    run_for(0, INT64_MAX,
            "it refuses good settings (a time may be 0), or bind fails, or it blocks or spins");
    expect_true(rig.probe->port > 0, "it to listen before it starts the loop", NULL);
    rig.descriptors = count_descriptors(rig.relay->pid);
}

void start_relay(struct times times, struct setup setup) {
    rig.upstream = new_upstream();
    save_settings(settings_text(net_port(rig.upstream), times));
    launch_relay(setup);
}

void start_with_held_clock(struct times times) {
    start_relay(times, PLAINLY);
    rig.holds_clock = true;
}

/* With one limit it is accept that fails, and with the other it is socket. */
void with_few_descriptors(void (*test)(struct setup limited)) {
    for (long limit = 24; limit <= 25; limit++) {
        expect_case("with at most %ld descriptors", limit);
        test((struct setup){.max_descriptors = limit});
    }
}

void inject(struct faults faults) {
    pass_time(0);
    rig.probe->faults = faults;
}

/* The half second is for a handler that only sets a flag, at which a periodic looks. */
void expect_clean_stop(int signal, const char *stats, const char *cause) {
    if (signal) {
        pass_time(0);
        process_signal(rig.relay, signal);
    }
    allow_time(500);
    for (double limit = new_patience().real_limit; process_is_running(rig.relay);)
        watchdog_tick(limit, "the relay to exit", cause);
    if (!signal && rig.relay->signal)
        fail_step("exit code 0", "death by a signal", "set the handlers before the first line");
    expect_exit(rig.relay, 0, rig.relay->signal ? "the signal has no handler yet" : cause);
    struct args all = printed_stats();
    const char *last = all.count ? all.items[all.count - 1] : "no statistics";
    if (stats ? strcmp(last, stats) != 0 : !starts_with(last, "stats open=0 "))
        expect_failed(
            format("a last line with %s", stats ? stats : "open=0"), last,
            "it is printed before the connections are aborted, or one is counted wrongly");
    expect_common_rules();
    if (rig.probe->blocks > 0 || rig.probe->loop_is_open)
        note_slip(SLIP_LEAK, "all that it allocated to be freed before it exits",
                  rig.probe->blocks ? format("%d blocks or periodics left", (int)rig.probe->blocks)
                                    : "no call of ioloop_close",
                  NULL);
}

/* Valgrind reports nothing after SIGKILL. */
void end_relay(void) {
    if (rig.stops_cleanly) {
        expect_clean_stop(SIGTERM, NULL, "a connection that is over is still in its list");
        return;
    }
    pass_time(0);
    expect_common_rules();
    process_stop(rig.relay, valgrind_is_on() ? SIGTERM : SIGKILL);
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

int dial(const char *cause) {
    int fd = begin_connect(rig.probe->port), error = errno;
    if (fd >= 0) {
        AWAIT(is_writable(fd, 10), "a client's connect to succeed", cause);
        must(getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error}) == 0,
             "getsockopt");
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

void open_links(struct link *links, size_t count) {
    for (size_t i = 0; i < count; i++)
        links[i] =
            open_link(NOT_SERVED ", or an old socket was closed with its handler still added");
    transfer(links, count, 10, 20, NOT_COPIED);
}

void lose_upstream(void) {
    close(rig.upstream);
    expect_reset(dial(NOT_SERVED), CLIENT, "a failed connect is ignored");
}

/* The upstream greets each client. One that has had its answer leaves, which frees descriptors. */
void expect_served_or_reset(int *clients, size_t count, const char *cause) {
    const char *expected = "each waiting client to be served or reset, once descriptors are free";
    struct patience patience = new_patience();
    for (size_t waiting = count; waiting > 0;) {
        keep_waiting(&patience, expected, cause);
        while (net_readable(rig.upstream, 0))
            net_send_text(accept_upstream(NULL), "x");
        for (size_t i = waiting; i-- > 0;) {
            if (clients[i] >= 0 && !net_readable(clients[i], 0))
                continue;
            /* Valgrind imitates the limit: it lets accept succeed, and then closes the socket. */
            if (recv(clients[i], &(char){0}, 1, 0) == 0 && !valgrind_is_on())
                expect_failed(expected, "an ordinary end of the stream",
                              "a client that cannot be served is closed without SO_LINGER");
            net_reset(clients[i]);
            clients[i] = clients[--waiting];
            patience = new_patience();
        }
    }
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
    must(blocker >= 0 && net_readable(rig.upstream, scaled(patience_seconds)), "fill the queue");
}

void unblock_upstream(void) {
    patience_seconds = 20; /* the longer a connect has waited, the later the kernel tries again */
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
    size_t *goals = arena_alloc(2 * count * sizeof *goals);
    for (size_t n = 0; n < 2 * count; n++)
        goals[n] = links[n / 2].sent[n % 2] + (n % 2 == CLIENT ? up : down);
    for (struct patience patience = new_patience();;) {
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
            patience = new_patience();
        else if (!tick(&patience) || !process_is_running(rig.relay))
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
    for (ssize_t size = 1; fd >= 0 && size > 0;) {
        AWAIT(net_readable(fd, 0.01), expected, cause);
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
