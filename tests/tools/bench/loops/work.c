/* Usage: loop_NAME WORK SIZE
 * Does one piece of work on one loop, and prints one figure. */
#include "work.h"

#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#define MICROSECOND INT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)

size_t calls_left;

void check(bool succeeded, const char *what) {
    if (!succeeded) {
        perror(what);
        exit(EXIT_FAILURE);
    }
}

void *zeroed(size_t count, size_t size) {
    void *memory = calloc(count, size);
    check(memory != NULL, "calloc");
    return memory;
}

static int64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

static double each_since(int64_t began, size_t count) {
    return (double)(now() - began) / (double)count;
}

static double time_calls(size_t count) {
    calls_left = count;
    int64_t began = now();
    loop_run();
    check(calls_left == 0, "the loop ended early");
    return each_since(began, count);
}

/* ---- Events: bytes are passed round a ring of socket pairs ---- */

enum { FDS_MAX = 20000 };

static int next_in_ring[FDS_MAX];
static size_t sends_left;

void on_readable(int fd) {
    char byte;
    check(recv(fd, &byte, 1, 0) == 1, "recv");
    if (sends_left > 0) {
        sends_left--;
        check(send(next_in_ring[fd], &byte, 1, 0) == 1, "send");
    }
    count_down();
}

static double ring(size_t pairs, size_t bytes, size_t events) {
    int(*ends)[2] = zeroed(pairs, sizeof *ends);
    for (size_t i = 0; i < pairs; i++)
        check(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends[i]) == 0 &&
                  ends[i][1] < FDS_MAX,
              "socketpair");
    for (size_t i = 0; i < pairs; i++) {
        next_in_ring[ends[i][0]] = ends[(i + 1) % pairs][1];
        loop_watch(ends[i][0]);
    }
    double each = 0;
    for (int pass = 0; pass < 2; pass++) { /* some loops register only when they first run */
        for (size_t i = 0; i < bytes; i++)
            check(send(ends[i * pairs / bytes][1], "", 1, 0) == 1, "send");
        size_t count = pass == 0 ? events / 4 : events;
        sends_left = count - bytes;
        each = time_calls(count);
    }
    free(ends);
    return each;
}

static double chain(size_t pairs) {
    return ring(pairs, 100, 60000);
}

static double idle(size_t count) {
    for (size_t i = 0; i < count; i++) {
        int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0);
        check(fd >= 0, "socket");
        loop_watch(fd);
    }
    return ring(1, 1, count < 1000 ? 20000 : 1000) / (double)MICROSECOND;
}

/* ---- Timeouts. The second of two passes counts, so that memory is warm ---- */

static uint32_t next_random(void) {
    static uint64_t state = 1;
    state = state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)(state >> 32);
}

static int64_t *random_delays(size_t count, int64_t least, int64_t range) {
    int64_t *delays = zeroed(count, sizeof *delays);
    for (size_t i = 0; i < count; i++)
        delays[i] = least + (int64_t)((double)next_random() / UINT32_MAX * (double)range);
    return delays;
}

static double add_remove(size_t count) {
    int64_t *delays = random_delays(count, SECOND, 100 * SECOND), began = 0;
    loop_make_timeouts(count);
    for (int pass = 0; pass < 2; pass++) {
        began = now();
        loop_add_timeouts(delays, count);
        loop_remove_timeouts(count);
    }
    double each = each_since(began, count);
    free(delays);
    return each;
}

static double add_run(size_t count) {
    int64_t *delays = random_delays(count, 0, 100 * MILLISECOND);
    double each = 0;
    loop_make_timeouts(count);
    for (int pass = 0; pass < 2; pass++) {
        int64_t began = now();
        loop_add_timeouts(delays, count);
        each = each_since(began, count);
        nanosleep(&(struct timespec){.tv_nsec = 110 * MILLISECOND}, NULL); /* until all are due */
        each += time_calls(count);
    }
    free(delays);
    return each;
}

static double rearm(size_t live) {
    enum { TIMES = 1000 * 1000 };
    int64_t *delays = random_delays(live + TIMES, SECOND, 100 * SECOND);
    uint32_t *which = zeroed(TIMES, sizeof *which);
    for (size_t i = 0; i < TIMES; i++)
        which[i] = (uint32_t)(next_random() % live);
    loop_make_timeouts(live);
    loop_add_timeouts(delays, live);
    int64_t began = now();
    loop_rearm_timeouts(which, delays + live, TIMES);
    double each = each_since(began, TIMES);
    free(which);
    free(delays);
    return each;
}

static double resident_bytes(void) {
    char text[128] = "";
    int fd = open("/proc/self/statm", O_RDONLY);
    check(fd >= 0 && read(fd, text, sizeof text - 1) > 0, "/proc/self/statm");
    close(fd);
    return strtod(text + strcspn(text, " "), NULL) * (double)sysconf(_SC_PAGESIZE);
}

static double memory(size_t count) {
    int64_t *delays = random_delays(count, SECOND, 100 * SECOND);
    double before = resident_bytes();
    loop_make_timeouts(count);
    loop_add_timeouts(delays, count);
    double each = (resident_bytes() - before) / (double)count;
    free(delays);
    return each;
}

/* ---- Callbacks ---- */

/* Three passes warm up, since a queue may alternate between two arrays. */
static double batch(size_t count) {
    int64_t began = 0;
    loop_make_callbacks(count);
    for (int pass = 0; pass < 4; pass++) {
        began = now();
        loop_add_callbacks(count);
        time_calls(count);
    }
    return each_since(began, count);
}

static double turns(size_t count) {
    loop_call_each_turn();
    return time_calls(count);
}

static sem_t answered;

void on_wake(void) {
    count_down();
    sem_post(&answered);
}

static void *keep_waking(void *count) {
    for (size_t i = 0; i < *(size_t *)count; i++) {
        loop_wake();
        sem_wait(&answered);
    }
    return NULL;
}

static double wake(size_t count) {
    pthread_t thread;
    loop_allow_wakes();
    check(sem_init(&answered, 0, 0) == 0, "sem_init");
    check(pthread_create(&thread, NULL, keep_waking, &count) == 0, "pthread_create");
    double each = time_calls(count);
    pthread_join(thread, NULL);
    return each / (double)MICROSECOND;
}

/* ---- Punctuality ---- */

static int64_t due, *latenesses, last_tick;

static void call_later(void) {
    due = now() + 250 * MICROSECOND;
    loop_call_later(250 * MICROSECOND);
}

void on_late(void) {
    latenesses[calls_left - 1] = now() - due;
    count_down();
    if (calls_left > 0)
        call_later();
}

static int ascending(const void *a, const void *b) {
    int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;
    return (x > y) - (x < y);
}

static double lateness(size_t count) {
    latenesses = zeroed(count, sizeof *latenesses);
    call_later();
    time_calls(count);
    qsort(latenesses, count, sizeof *latenesses, ascending);
    int64_t median = latenesses[count / 2];
    return (double)median / (double)MICROSECOND;
}

void on_tick(void) {
    last_tick = now();
    while (now() < last_tick + 3 * MILLISECOND)
        continue;
    count_down();
}

static double drift(size_t ticks) {
    int64_t interval = 10 * MILLISECOND, began = now();
    loop_repeat(interval);
    time_calls(ticks);
    return (double)(last_tick - began - (int64_t)ticks * interval) / (double)MILLISECOND;
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        double (*run)(size_t size);
    } works[] = {{"chain", chain},     {"idle", idle},        {"add-remove", add_remove},
                 {"add-run", add_run}, {"rearm", rearm},      {"memory", memory},
                 {"batch", batch},     {"turns", turns},      {"wake", wake},
                 {"drift", drift},     {"lateness", lateness}};
    size_t size = argc == 3 ? strtoul(argv[2], NULL, 10) : 0;
    for (size_t i = 0; size > 0 && i < sizeof works / sizeof *works; i++) {
        if (strcmp(argv[1], works[i].name) == 0) {
            loop_open(works[i].run == lateness || works[i].run == drift);
            printf("%f\n", works[i].run(size));
            return EXIT_SUCCESS;
        }
    }
    fprintf(stderr, "Usage: %s WORK SIZE\n", argv[0]);
    return EXIT_FAILURE;
}
