/* The part of the check that is linked into the relay. It takes over the loop's clock and wait, and
 * lab.cmake sends it the relay's own calls: `send` in relay.c is probe_send here. The probe notes
 * broken rules, injects faults, and otherwise makes the real call. */
#define _GNU_SOURCE
#include "check_probe.h"

#include "autoreload.h"
#include "clock.h"
#include "fake_clock.h"
#include "periodic.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#define NEVER_BLOCK "no call that can block, outside ioloop_start"
#define SAFE_HANDLER "a signal handler that makes only safe calls"
#define LEAVE_CONNECTIONS "a signal handler that touches no connection"

enum { BLOCKS_MAX = 16384, FEW_DESCRIPTORS = 64, SIGNALS = 32 };
enum { SPIN_COUNT = 1000 }; /* so many turns in a row, with no result, are a spin */
enum { RETRIES_MAX = 8 };   /* with no loop, several handlers may each try one socket in a turn */

static struct probe *probe;
static bool has_waited;
static int fruitless_turns; /* since the relay last slept, accepted a client or moved a byte */
static struct turn {
    bool has_accepted;
    int stalled_fd, retries; /* an injected EAGAIN lasts until the next turn, as a real one may */
} turn;
static volatile sig_atomic_t in_handler;

static void forbid(bool is_broken, const char *rule, const char *culprit) {
    if (is_broken && !*probe->broken_rule) {
        snprintf(probe->culprit, sizeof probe->culprit, "%s", culprit);
        snprintf(probe->broken_rule, sizeof probe->broken_rule, "%s", rule);
    }
}

static off_t output_size(void) {
    struct stat info;
    return fstat(STDOUT_FILENO, &info) == 0 ? info.st_size : 0;
}

/* ---- Memory ---- */

/* Addresses are kept inverted, or LeakSanitizer would take this table for a pointer to each. */
static struct {
    uintptr_t inverted;
    size_t size;
    bool is_for_connection; /* it was allocated after the loop started */
} blocks[BLOCKS_MAX];

static void *track(void *block, size_t size) {
    if (block && probe->blocks < BLOCKS_MAX) {
        int64_t i = probe->blocks++;
        blocks[i].inverted = ~(uintptr_t)block;
        blocks[i].size = size;
        blocks[i].is_for_connection = has_waited;
        probe->bytes += (int64_t)size;
    }
    return block;
}

static void *untrack(void *block) {
    for (int64_t i = block ? probe->blocks : 0; i-- > 0;) {
        if (blocks[i].inverted == ~(uintptr_t)block) {
            probe->bytes -= (int64_t)blocks[i].size;
            blocks[i] = blocks[--probe->blocks];
            break;
        }
    }
    return block;
}

static uint64_t checksum_of_connections(void) {
    uint64_t sum = 0;
    for (int64_t i = 0; probe->compares_memory && i < probe->blocks; i++) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        const unsigned char *bytes = (const unsigned char *)~blocks[i].inverted;
        for (size_t k = 0; blocks[i].is_for_connection && k < blocks[i].size; k++)
            sum = sum * 31 + bytes[k];
    }
    return sum;
}

/* ---- Signal handlers ---- */

static struct sigaction handlers[SIGNALS];

static void run_handler(int number, siginfo_t *info, void *context) {
    int error = errno;
    uint64_t before = checksum_of_connections();
    in_handler++;
    if (handlers[number].sa_flags & SA_SIGINFO)
        handlers[number].sa_sigaction(number, info, context);
    else
        handlers[number].sa_handler(number);
    in_handler--;
    forbid(checksum_of_connections() != before, LEAVE_CONNECTIONS, "a write to its memory");
    errno = error;
}

static void wrap_handler(int number) {
    struct sigaction action;
    sigaction(number, NULL, &action);
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN ||
        action.sa_sigaction == run_handler)
        return;
    handlers[number] = action;
    action.sa_sigaction = run_handler;
    action.sa_flags |= SA_SIGINFO;
    sigaction(number, &action, NULL);
}

/* ---- The loop's wait, and the clock ---- */

/* -1 unless `fd` is an IPv4 socket. */
static int port_of(int fd) {
    struct sockaddr_in address = {0};
    getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    return address.sin_family == AF_INET ? ntohs(address.sin_port) : -1;
}

static void move_clock(int64_t time) {
    if (time > probe->now)
        probe->now = time;
    fake_clock_set(probe->now);
}

static void note_run(void) {
    if (has_waited)
        return;
    int port = 0;
    for (int fd = 0; fd < FEW_DESCRIPTORS && port <= 0; fd++)
        port = port_of(fd);
    probe->port = port;
    probe->loop_is_open = has_waited = true;
    probe->runs++;
}

/* Flushing for the relay lets the check go on, and charge for that mistake only once. */
static void prepare_to_sleep(void) {
    off_t size = output_size();
    fflush(stdout);
    if (output_size() > size)
        probe->has_held_back_output = true;
    wrap_handler(SIGINT);
    wrap_handler(SIGTERM);
    wrap_handler(SIGPIPE);
}

/* Returns whether the clock has reached the deadline. */
static bool move_towards(int64_t deadline, int64_t until) {
    move_clock(deadline < until && probe->wakes < probe->most_wakes ? deadline : until);
    return deadline <= until;
}

/* The clock goes on for a relay that never sleeps, so that the check can judge its other work. It
 * gets ten turns to act on each move of the clock. */
static void tolerate_spin(int64_t deadline) {
    static unsigned asked;
    probe->has_spun = true;
    prepare_to_sleep();
    if (probe->now >= probe->until)
        probe->answered = asked;
    asked = probe->asked;
    move_towards(deadline > probe->now ? deadline : probe->now + MILLISECOND, probe->until);
    fruitless_turns -= 10;
}

static int sleep_until(struct selector *selector, int64_t deadline) {
    fruitless_turns = 0;
    prepare_to_sleep();
    for (int64_t nap = 0;; nap = MILLISECOND) {
        unsigned asked = probe->asked;
        int64_t until = probe->until;
        int ready = fake_clock_real_wait(selector, probe->answered == asked ? nap : 0);
        if (ready != 0)
            return ready;
        if (move_towards(deadline, until)) {
            probe->wakes++;
            return 0;
        }
        probe->answered = asked;
    }
}

static int wait_for_work(struct selector *selector, int64_t timeout) {
    note_run();
    probe->turns++;
    turn = (struct turn){0};
    int64_t deadline = timeout < 0 ? NEVER : clock_after(probe->now, timeout);
    int ready = fake_clock_real_wait(selector, 0);
    if (ready == 0 && timeout != 0)
        return sleep_until(selector, deadline);
    if (++fruitless_turns > SPIN_COUNT)
        tolerate_spin(deadline);
    else if (ready == 0 && probe->now < probe->until + MILLISECOND)
        move_clock(probe->now + MICROSECOND); /* it may wait until a deadline has *passed* */
    return ready;
}

__attribute__((constructor)) static void attach(void) {
    const char *path = getenv(PROBE_FILE);
    int fd = path ? open(path, O_RDWR) : -1;
    probe = mmap(NULL, sizeof *probe, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (probe == MAP_FAILED) {
        fputs("This build of the relay is for the check. Use `exercise run capstone`.\n", stderr);
        _exit(EXIT_FAILURE);
    }
    close(fd);
    probe->blocks = probe->bytes = 0;
    fake_clock_set(probe->now);
    fake_clock_replace_wait(wait_for_work);
}

int probe_clock_gettime(clockid_t clock, struct timespec *now) {
    (void)clock;
    *now = (struct timespec){.tv_sec = probe->now / SECOND, .tv_nsec = probe->now % SECOND};
    return 0;
}

int probe_timespec_get(struct timespec *now, int base) {
    return probe_clock_gettime(CLOCK_REALTIME, now) + base;
}

int probe_gettimeofday(struct timeval *now, void *zone) {
    (void)zone;
    now->tv_sec = probe->now / SECOND;
    now->tv_usec = (suseconds_t)(probe->now % SECOND / MICROSECOND);
    return 0;
}

time_t probe_time(time_t *now) {
    return now ? (*now = probe->now / SECOND) : probe->now / SECOND;
}

/* ---- Sockets ---- */

static bool fails(const char *call) {
    struct faults *faults = &probe->faults;
    if (faults->failures == 0 || strcmp(call, faults->call) != 0)
        return false;
    errno = faults->delays > 0 ? EAGAIN : faults->error;
    --*(faults->delays > 0 ? &faults->delays : &faults->failures);
    return true;
}

static bool is_tcp(int fd) {
    return probe->faults.made_up_bytes ? fd > STDERR_FILENO : port_of(fd) >= 0;
}

/* For a call on a socket. Returns false if the call is to fail. */
static bool admit(const char *call, int fd, bool can_block) {
    struct sockaddr peer = {0};
    if (in_handler)
        getpeername(fd, &peer, &(socklen_t){sizeof peer});
    forbid(peer.sa_family == AF_INET, LEAVE_CONNECTIONS, call);
    forbid(can_block && !(fcntl(fd, F_GETFL) & O_NONBLOCK), NEVER_BLOCK, call);
    return !fails(call);
}

/* The same for send and recv. The choices are the same in every run. */
static bool admit_bytes(const char *call, int fd, size_t *size, int flags) {
    static uint32_t seed = 1;
    if (!admit(call, fd, !(flags & MSG_DONTWAIT)))
        return false;
    if (fd == turn.stalled_fd) {
        forbid(++turn.retries > RETRIES_MAX, NEVER_BLOCK, "a loop that repeats after EAGAIN");
        errno = EAGAIN;
        return turn.retries > RETRIES_MAX;
    }
    seed = seed * 1664525 + 1013904223;
    uint32_t choice = probe->faults.short_moves ? seed >> 29 : 7;
    if (choice == 0)
        turn.stalled_fd = fd;
    if (choice < 2)
        errno = choice == 0 ? EAGAIN : EINTR;
    else if (choice < 6)
        *size -= *size / 2;
    return choice >= 2;
}

static ssize_t count_move(ssize_t size) {
    if (size > 0) {
        probe->moves++;
        fruitless_turns = turn.retries = 0;
    }
    return size;
}

ssize_t probe_recv(int fd, void *bytes, size_t size, int flags) {
    static int64_t made_up[FEW_DESCRIPTORS];
    if (!is_tcp(fd))
        return recv(fd, bytes, size, flags);
    int64_t left = fd < FEW_DESCRIPTORS ? probe->faults.made_up_bytes - made_up[fd] : 0;
    if (left <= 0)
        return admit_bytes("recv", fd, &size, flags) ? count_move(recv(fd, bytes, size, flags))
                                                     : -1;
    int64_t got = left < (int64_t)size ? left : (int64_t)size;
    made_up[fd] += flags & MSG_PEEK ? 0 : got;
    return count_move((ssize_t)got);
}

ssize_t probe_send(int fd, const void *bytes, size_t size, int flags) {
    if (!is_tcp(fd))
        return send(fd, bytes, size, flags);
    if (probe->faults.made_up_bytes) {
        probe->dropped_bytes += (int64_t)size;
        return count_move((ssize_t)size);
    }
    if (admit_bytes("send", fd, &size, flags))
        return count_move(send(fd, bytes, size, flags));
    int error = errno;
    if (error == EPIPE && !(flags & MSG_NOSIGNAL))
        raise(SIGPIPE);
    errno = error;
    return -1;
}

/* A call with many buffers may always move fewer bytes. Here it moves just one buffer. */
static ssize_t move_one(bool is_send, int fd, const struct iovec *buffer, size_t count, int flags) {
    for (; count > 1 && buffer->iov_len == 0; count--)
        buffer++;
    struct iovec one = count > 0 ? *buffer : (struct iovec){0};
    return is_send ? probe_send(fd, one.iov_base, one.iov_len, flags)
                   : probe_recv(fd, one.iov_base, one.iov_len, flags);
}

int probe_accept4(int fd, struct sockaddr *address, socklen_t *size, int flags) {
    int client = -1;
    if (!admit("accept", fd, true))
        return -1;
    if (probe->faults.made_up_clients == 0) {
        client = accept(fd, address, size);
    } else if (turn.has_accepted) {
        errno = EAGAIN;
    } else {
        turn.has_accepted = true;
        probe->faults.made_up_clients--;
        client = socket(AF_INET, SOCK_STREAM, 0);
    }
#ifdef SOCK_NONBLOCK
    if (client >= 0 && (flags & SOCK_NONBLOCK))
        fcntl(client, F_SETFL, O_NONBLOCK);
    if (client >= 0 && (flags & SOCK_CLOEXEC))
        fcntl(client, F_SETFD, FD_CLOEXEC);
#endif
    (void)flags;
    fruitless_turns = client < 0 ? fruitless_turns : 0;
    return client;
}

int probe_setsockopt(int fd, int level, int name, const void *value, socklen_t size) {
    const struct linger *linger = level == SOL_SOCKET && name == SO_LINGER ? value : NULL;
    forbid(linger && linger->l_onoff && linger->l_linger, NEVER_BLOCK, "close, with l_linger");
    forbid(in_handler && linger, LEAVE_CONNECTIONS, "setsockopt");
    return setsockopt(fd, level, name, value, size);
}

int probe_close(int fd) {
    admit("close", fd, false);
    return close(fd);
}

/* A name is never looked up, since that could ask a real name server. */
int probe_getaddrinfo(const char *host, const char *port, const struct addrinfo *hints,
                      struct addrinfo **list) {
    bool is_name = host && host[strspn(host, "0123456789.")];
    forbid(is_name, NEVER_BLOCK, "getaddrinfo");
    return getaddrinfo(is_name ? "127.0.0.1" : host, port, hints, list);
}

/* ---- The calls that need only a line ---- */

static void after_call(void) {
    int number = probe->faults.signal_at_output;
    if (number && output_size() > 0) {
        probe->faults.signal_at_output = 0;
        note_run();
        raise(number);
    }
}

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define SAFE(type, name, parameters, call) \
    type probe_##name parameters { type result = (call); after_call(); return result; }

/* A signal handler may not make these. */
#define CHECK_CALLER(name) forbid(in_handler, SAFE_HANDLER, #name)
#define UNSAFE(type, name, parameters, call) SAFE(type, name, parameters, (CHECK_CALLER(name), call))
#define UNSAFE_VOID(name, parameters, call) void probe_##name parameters { CHECK_CALLER(name); call; }
#define FORMATS(name, parameters, call) \
    int probe_##name parameters { \
        CHECK_CALLER(name); \
        va_list rest; \
        va_start(rest, format); \
        int result = (call); \
        va_end(rest); \
        after_call(); \
        return result; \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

SAFE(int, socket, (int family, int type, int protocol),
    fails("socket") ? -1 : socket(family, type, protocol))
SAFE(int, bind, (int fd, const struct sockaddr *to, socklen_t size),
    fails("bind") ? -1 : bind(fd, to, size))
SAFE(int, listen, (int fd, int length), fails("listen") ? -1 : listen(fd, length))
SAFE(int, accept, (int fd, struct sockaddr *from, socklen_t *size),
    probe_accept4(fd, from, size, 0))
SAFE(int, connect, (int fd, const struct sockaddr *to, socklen_t size),
    admit("connect", fd, true) ? connect(fd, to, size) : -1)
SAFE(int, shutdown, (int fd, int how), admit("shutdown", fd, false) ? shutdown(fd, how) : -1)
SAFE(ssize_t, read, (int fd, void *bytes, size_t size),
    is_tcp(fd) ? probe_recv(fd, bytes, size, 0) : read(fd, bytes, size))
SAFE(ssize_t, write, (int fd, const void *bytes, size_t size),
    is_tcp(fd) ? probe_send(fd, bytes, size, 0) : write(fd, bytes, size))
SAFE(ssize_t, readv, (int fd, const struct iovec *buffers, int count),
    is_tcp(fd) ? move_one(false, fd, buffers, (size_t)count, 0) : readv(fd, buffers, count))
SAFE(ssize_t, writev, (int fd, const struct iovec *buffers, int count),
    is_tcp(fd) ? move_one(true, fd, buffers, (size_t)count, 0) : writev(fd, buffers, count))
SAFE(ssize_t, recvmsg, (int fd, struct msghdr *message, int flags),
    move_one(false, fd, message->msg_iov, (size_t)message->msg_iovlen, flags))
SAFE(ssize_t, sendmsg, (int fd, struct msghdr *message, int flags),
    move_one(true, fd, message->msg_iov, (size_t)message->msg_iovlen, flags))
SAFE(ssize_t, recvfrom, (int fd, void *bytes, size_t size, int flags, void *from, void *length),
    ((void)from, (void)length, probe_recv(fd, bytes, size, flags)))
SAFE(ssize_t, sendto, (int fd, const void *bytes, size_t size, int flags, void *to, socklen_t n),
    ((void)to, (void)n, probe_send(fd, bytes, size, flags)))
SAFE(int, poll, (struct pollfd *fds, nfds_t count, int ms),
    (forbid(ms != 0, NEVER_BLOCK, "poll"), poll(fds, count, ms)))
SAFE(int, select, (int count, fd_set *in, fd_set *out, fd_set *bad, struct timeval *time),
    (forbid(!time || timerisset(time), NEVER_BLOCK, "select"), select(count, in, out, bad, time)))
SAFE(int, getnameinfo, (const struct sockaddr *address, socklen_t size, char *host,
                        socklen_t host_size, char *port, socklen_t port_size, int flags),
    (forbid(host && !(flags & NI_NUMERICHOST), NEVER_BLOCK, "getnameinfo"),
     getnameinfo(address, size, host, host_size, port, port_size, flags | NI_NUMERICHOST)))
#ifdef __linux__
SAFE(ssize_t, splice, (int from, void *at, int to, void *to_at, size_t size, unsigned flags),
    count_move(splice(from, at, to, to_at, size, flags)))
#endif

UNSAFE(void *, malloc, (size_t size), track(malloc(size), size))
UNSAFE(void *, calloc, (size_t count, size_t size), track(calloc(count, size), count * size))
UNSAFE(void *, realloc, (void *block, size_t size), track(realloc(untrack(block), size), size))
UNSAFE_VOID(free, (void *block), free(untrack(block)))
UNSAFE(char *, strdup, (const char *text), track(strdup(text), 0))
UNSAFE(ssize_t, getline, (char **line, size_t *size, FILE *file),
    (untrack(*line), getline(line, size, file)))
UNSAFE(int, putenv, (char *text), putenv(untrack(text)))
UNSAFE(int, setenv, (const char *name, const char *value, int replaces),
    setenv(name, value, replaces))
UNSAFE(int, unsetenv, (const char *name), unsetenv(name))
UNSAFE_VOID(exit, (int status), exit(status))

#pragma GCC diagnostic ignored "-Wformat-nonliteral"
FORMATS(printf, (const char *format, ...), vprintf(format, rest))
FORMATS(fprintf, (FILE *file, const char *format, ...), vfprintf(file, format, rest))
FORMATS(dprintf, (int fd, const char *format, ...), vdprintf(fd, format, rest))
FORMATS(sprintf, (char *text, const char *format, ...), vsnprintf(text, INT32_MAX, format, rest))
FORMATS(snprintf, (char *text, size_t size, const char *format, ...),
    vsnprintf(text, size, format, rest))
UNSAFE(int, vsnprintf, (char *text, size_t size, const char *format, va_list rest),
    vsnprintf(text, size, format, rest))
UNSAFE(int, vfprintf, (FILE *file, const char *format, va_list rest), vfprintf(file, format, rest))
UNSAFE(int, vprintf, (const char *format, va_list rest), vprintf(format, rest))
UNSAFE(int, puts, (const char *text), puts(text))
UNSAFE(int, fputs, (const char *text, FILE *file), fputs(text, file))
UNSAFE(int, putchar, (int letter), putchar(letter))
UNSAFE(int, putc, (int letter, FILE *file), putc(letter, file))
UNSAFE(int, fputc, (int letter, FILE *file), fputc(letter, file))
UNSAFE(size_t, fwrite, (const void *items, size_t size, size_t count, FILE *file),
    fwrite(items, size, count, file))
UNSAFE(int, fflush, (FILE *file), fflush(file))
UNSAFE(FILE *, fopen, (const char *path, const char *mode), fopen(path, mode))
UNSAFE(int, fclose, (FILE *file), fclose(file))
UNSAFE_VOID(perror, (const char *text), perror(text))
UNSAFE(char *, strerror, (int error), strerror(error))

#define LOOP struct ioloop *loop
#define CALLBACK ioloop_callback *callback, void *arg
#define HANDLER ioloop_handler *handler, void *arg
UNSAFE_VOID(ioloop_close, (LOOP), probe->loop_is_open = false; ioloop_close(loop))
UNSAFE(int, ioloop_add_callback, (LOOP, CALLBACK), ioloop_add_callback(loop, callback, arg))
UNSAFE(ioloop_timeout, ioloop_add_timeout, (LOOP, int64_t time, CALLBACK),
    ioloop_add_timeout(loop, time, callback, arg))
UNSAFE(ioloop_timeout, ioloop_call_later, (LOOP, int64_t delay, CALLBACK),
    ioloop_call_later(loop, delay, callback, arg))
UNSAFE(int, ioloop_move_timeout, (LOOP, ioloop_timeout timeout, int64_t time),
    ioloop_move_timeout(loop, timeout, time))
UNSAFE_VOID(ioloop_remove_timeout, (LOOP, ioloop_timeout timeout),
    ioloop_remove_timeout(loop, timeout))
UNSAFE(int, ioloop_add_handler, (LOOP, int fd, unsigned events, HANDLER),
    port_of(fd) != probe->port && fails("add_handler") /* only for a socket to the upstream */
        ? -1 : ioloop_add_handler(loop, fd, events, handler, arg))
UNSAFE(int, ioloop_update_handler, (LOOP, int fd, unsigned events),
    ioloop_update_handler(loop, fd, events))
UNSAFE(int, ioloop_set_handler, (LOOP, int fd, HANDLER), ioloop_set_handler(loop, fd, handler, arg))
UNSAFE(int, ioloop_remove_handler, (LOOP, int fd), ioloop_remove_handler(loop, fd))
UNSAFE(struct periodic *, periodic_new, (LOOP, int64_t time, CALLBACK),
    track(periodic_new(loop, time, callback, arg), 0))
UNSAFE(int, periodic_start, (struct periodic *periodic), periodic_start(periodic))
UNSAFE_VOID(periodic_stop, (struct periodic *periodic), periodic_stop(periodic))
UNSAFE_VOID(periodic_free, (struct periodic *periodic), periodic_free(untrack(periodic)))
UNSAFE(int, autoreload_start, (LOOP, char **argv, int64_t time),
    (atomic_store(&probe->check_time, time), autoreload_start(loop, argv, time)))
UNSAFE_VOID(autoreload_set_listener, (autoreload_listener *listener, void *arg),
    autoreload_set_listener(listener, arg))
UNSAFE_VOID(autoreload_stop, (void), autoreload_stop())
UNSAFE_VOID(autoreload_hold, (void), autoreload_hold())
UNSAFE_VOID(autoreload_release, (void), autoreload_release())
/* clang-format on */
