/* A relay of another design. Each direction has a ring buffer, and one handler does all that a
 * connection can do. One periodic looks for idle connections, and there is one hold for a whole
 * drain. The last good settings cross execv in a file that has no name. */
#include "autoreload.h"
#include "periodic.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { RING_SIZE = 256 * 1024, CLIENT = 0, SERVER = 1 };
enum { UPSTREAM, IDLE_MS, STATS_MS, DRAIN_MS, SETTINGS };

struct ring {
    size_t start, count;
    bool saw_end, sent_end;
    char bytes[RING_SIZE];
};

struct pair {
    int fd[2];
    bool connecting;
    int64_t active_at;
    struct pair *next;
    struct ring from[2];
};

static struct ioloop *loop;
static long settings[SETTINGS];
static struct pair *pairs;
static unsigned long long open_count, total, copied[2];
static int listener;
static bool draining, paused;
static ioloop_timeout drain_end;

static _Noreturn void die(int status, const char *what) {
    fprintf(stderr, "relay: %s\n", what);
    exit(status);
}

static bool to_number(const char *text, long most, long *number) {
    *number = 0;
    for (const char *digit = text; *digit; digit++) {
        if (*digit < '0' || *digit > '9' || (*number = *number * 10 + (*digit - '0')) > most)
            return false;
    }
    return *text != '\0';
}

static bool read_settings(const char *path) {
    static const char *const names[] = {"upstream", "idle_ms", "stats_ms", "drain_ms"};
    static const char blanks[] = " \t\r\n";
    FILE *file = fopen(path, "r");
    if (!file)
        return false;
    unsigned seen = 0;
    bool good = true;
    for (char line[202]; good && fgets(line, sizeof line, file);) {
        const char *name = strtok(line, blanks);
        if (!name || *name == '#')
            continue;
        const char *value = strtok(NULL, blanks);
        unsigned i = 0;
        while (i < SETTINGS && strcmp(name, names[i]) != 0)
            i++;
        good = i < SETTINGS && !(seen & 1U << i) && value && !strtok(NULL, blanks) &&
               to_number(value, i == UPSTREAM ? 65535 : 86400000, &settings[i]);
        seen |= 1U << i;
    }
    fclose(file);
    return good && seen == (1U << SETTINGS) - 1 && settings[UPSTREAM] > 0;
}

static void load_settings(const char *path) {
    int saved = autoreload_inherited_fd("settings");
    if (!read_settings(path)) {
        fprintf(stderr, "relay: bad settings in %s\n", path);
        if (pread(saved, settings, sizeof settings, 0) < 0)
            exit(2);
    }
    FILE *file = saved < 0 ? tmpfile() : NULL;
    if (file) {
        saved = dup(fileno(file));
        fclose(file);
    }
    if (pwrite(saved, settings, sizeof settings, 0) < 0 || autoreload_keep_fd("settings", saved))
        die(1, "cannot save the settings");
}

static struct sockaddr_in address_of(long port) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons((uint16_t)port)};
    inet_pton(AF_INET, "127.0.0.1", &address.sin_addr);
    return address;
}

static void release_if_drained(void *arg) {
    (void)arg;
    if (draining && !pairs)
        autoreload_release();
}

static void drop(struct pair *pair, bool reset) {
    for (int side = 0; side < 2; side++) {
        setsockopt(pair->fd[side], SOL_SOCKET, SO_LINGER, &(struct linger){reset, 0},
                   sizeof(struct linger));
        ioloop_remove_handler(loop, pair->fd[side]);
        close(pair->fd[side]);
    }
    struct pair **place = &pairs;
    while (*place && *place != pair)
        place = &(*place)->next;
    *place = pair->next;
    free(pair);
    open_count--;
    if (draining)
        ioloop_add_callback(loop, release_if_drained, NULL);
}

static void drop_idle_since(int64_t time) {
    for (struct pair *pair = pairs, *next; pair; pair = next) {
        next = pair->next;
        if (pair->active_at <= time)
            drop(pair, true);
    }
}

static void drop_all(void *arg) {
    (void)arg;
    drop_idle_since(IOLOOP_NEVER);
}

static void sweep(void *arg) {
    (void)arg;
    drop_idle_since(ioloop_time(loop) - settings[IDLE_MS] * IOLOOP_MILLISECOND);
}

static size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

static bool has_failed(ssize_t result) {
    return result < 0 && errno != EAGAIN && errno != EINTR;
}

/* Returns false if the connection must be aborted. */
static bool copy(struct pair *pair, int side) {
    struct ring *ring = &pair->from[side];
    if (!ring->saw_end && ring->count < RING_SIZE) {
        size_t end = (ring->start + ring->count) % RING_SIZE;
        ssize_t size = read(pair->fd[side], ring->bytes + end,
                            least(RING_SIZE - ring->count, RING_SIZE - end));
        if (has_failed(size))
            return false;
        ring->saw_end = size == 0;
        ring->count += size > 0 ? (size_t)size : 0;
    }
    while (!pair->connecting && ring->count > 0) {
        ssize_t size = send(pair->fd[!side], ring->bytes + ring->start,
                            least(ring->count, RING_SIZE - ring->start), MSG_NOSIGNAL);
        if (size < 0)
            return !has_failed(size);
        ring->start = (ring->start + (size_t)size) % RING_SIZE;
        ring->count -= (size_t)size;
        copied[side] += (size_t)size;
        pair->active_at = ioloop_time(loop);
    }
    if (pair->connecting || !ring->saw_end || ring->sent_end)
        return true;
    ring->sent_end = true;
    return shutdown(pair->fd[!side], SHUT_WR) == 0;
}

static unsigned events_for(const struct pair *pair, int side) {
    if (pair->connecting && side == SERVER)
        return IOLOOP_WRITE;
    bool has_room = !pair->from[side].saw_end && pair->from[side].count < RING_SIZE;
    return (has_room ? IOLOOP_READ : 0U) | (pair->from[!side].count ? IOLOOP_WRITE : 0U);
}

static void on_ready(int fd, unsigned events, void *arg) {
    (void)events;
    struct pair *pair = arg;
    int error = 0;
    if (pair->connecting && fd == pair->fd[SERVER]) {
        getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error});
        pair->connecting = false;
    }
    if (error)
        fprintf(stderr, "relay: connect: %s\n", strerror(error));
    bool good = !error && copy(pair, CLIENT) && (pair->connecting || copy(pair, SERVER));
    for (int side = 0; good && side < 2; side++)
        good = ioloop_update_handler(loop, pair->fd[side], events_for(pair, side)) == 0;
    if (!good || (pair->from[CLIENT].sent_end && pair->from[SERVER].sent_end))
        drop(pair, !good);
}

static void watch_listener(void) {
    ioloop_update_handler(loop, listener, draining || paused ? 0 : IOLOOP_READ);
}

static void end_pause(void *arg) {
    (void)arg;
    paused = false;
    watch_listener();
}

static void add_pair(int client) {
    struct pair *pair = calloc(1, sizeof *pair);
    if (!pair) {
        close(client);
        return;
    }
    pair->fd[CLIENT] = client;
    pair->fd[SERVER] = socket(AF_INET, SOCK_STREAM, 0);
    pair->connecting = true;
    pair->active_at = ioloop_time(loop);
    pair->next = pairs;
    pairs = pair;
    open_count++;
    total++;
    bool good = true;
    for (int side = 0; good && side < 2; side++)
        good =
            ioloop_prepare_fd(pair->fd[side]) == 0 &&
            ioloop_add_handler(loop, pair->fd[side], events_for(pair, side), on_ready, pair) == 0;
    struct sockaddr_in address = address_of(settings[UPSTREAM]);
    if (!good || (connect(pair->fd[SERVER], (struct sockaddr *)&address, sizeof address) < 0 &&
                  errno != EINPROGRESS)) {
        perror("relay: connect");
        drop(pair, true);
    }
}

static void on_clients(int fd, unsigned events, void *arg) {
    (void)events;
    for (int client; (client = accept(fd, NULL, NULL)) >= 0;)
        add_pair(client);
    if (has_failed(-1)) {
        paused = ioloop_call_later(loop, 100 * IOLOOP_MILLISECOND, end_pause, arg) != 0;
        watch_listener();
    }
}

static void on_reload(bool pending, void *arg) {
    draining = pending;
    watch_listener();
    if (!pending) {
        ioloop_remove_timeout(loop, drain_end);
        autoreload_release();
        return;
    }
    printf("draining\n");
    fflush(stdout);
    autoreload_hold();
    ioloop_add_callback(loop, release_if_drained, arg);
    drain_end = ioloop_call_later(loop, settings[DRAIN_MS] * IOLOOP_MILLISECOND, drop_all, arg);
}

static void report(void *arg) {
    (void)arg;
    printf("stats open=%llu total=%llu up=%llu down=%llu\n", open_count, total, copied[CLIENT],
           copied[SERVER]);
    fflush(stdout);
}

static void on_signal(int number) {
    (void)number;
    ioloop_stop(loop); /* NOLINT(bugprone-signal-handler): ioloop.h allows it */
}

static struct periodic *every(long milliseconds, ioloop_callback *callback) {
    if (milliseconds == 0)
        return NULL;
    struct periodic *timer = periodic_new(loop, milliseconds * IOLOOP_MILLISECOND, callback, NULL);
    if (!timer || periodic_start(timer) < 0)
        die(1, "no memory");
    return timer;
}

/* Returns the real port. */
static int take_port(long port) {
    struct sockaddr_in address = address_of(port);
    listener = autoreload_inherited_fd("port");
    if (listener < 0) {
        listener = socket(AF_INET, SOCK_STREAM, 0);
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
        if (bind(listener, (struct sockaddr *)&address, sizeof address) || listen(listener, 128))
            die(1, strerror(errno));
    }
    if (getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}) ||
        ioloop_prepare_fd(listener) || autoreload_keep_fd("port", listener) ||
        ioloop_add_handler(loop, listener, IOLOOP_READ, on_clients, NULL))
        die(1, strerror(errno));
    return ntohs(address.sin_port);
}

int main(int argc, char **argv) {
    long port;
    if (argc != 3 || !to_number(argv[1], 65535, &port))
        die(2, "give a port and a settings file");
    autoreload_watch(argv[2]);
    load_settings(argv[2]);
    loop = ioloop_instance();
    if (!loop || autoreload_start(loop, argv, 50 * IOLOOP_MILLISECOND) < 0)
        die(1, strerror(errno));
    autoreload_set_listener(on_reload, NULL);
    signal(SIGINT, on_signal);
    signal(SIGTERM, on_signal);
    printf("listening on 127.0.0.1:%d\n", take_port(port));
    fflush(stdout);
    struct periodic *reporter = every(settings[STATS_MS], report);
    struct periodic *sweeper = every(settings[IDLE_MS] ? 50 : 0, sweep);
    int result = ioloop_start(loop);
    drop_all(NULL);
    report(NULL);
    periodic_free(reporter);
    periodic_free(sweeper);
    autoreload_stop();
    ioloop_close(loop);
    return result < 0;
}
