/* Usage: random_run SEED RECORDING STATES
 *
 * Runs a random program on the real loop and the fake clock, and records it. STATES gets the loop's
 * real state after each event, as a line of JSON. docs/recording.md describes both files. */
#include "clock.h"
#include "fake_clock.h"
#include "ioloop.h"
#include "labels.h"
#include "periodic.h"
#include "real_state.h"
#include "unit.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RUNS = 300, CALLBACKS_MAX = 2000, TIMEOUTS = 12, PAIRS = 4 };

static struct ioloop *loop;
static struct periodic *periodics[2];
static bool callback_has_run[CALLBACKS_MAX];
static ioloop_timeout timeouts[TIMEOUTS];
static int pairs[PAIRS][2];
static size_t changed_at_wait[PAIRS];
static size_t callback_count, runs;

/* ---- The states. Another thread runs only while the loop's thread waits to join it. ---- */

static FILE *states;
static size_t events_written, events_with_state;

static bool has_run(const void *flag) {
    return *(const bool *)flag;
}

static void write_state(void) {
    if (!loop || events_with_state == events_written)
        return;
    events_with_state = events_written;
    fprintf(states, "{\"events\":%zu,", events_written);
    print_real_loop(states, loop, has_run);
    fputs("}\n", states);
}

ssize_t watched_write(int fd, const void *bytes, size_t size, off_t offset);

/* A callback is recorded just before it is added or run, so its state is written by our own code
 * just after. A stop and its byte are recorded just before the next event, and share its state. */
ssize_t watched_write(int fd, const void *bytes, size_t size, off_t offset) {
    static bool follows_stop;
    const char *text = bytes;
    bool is_stop = strstr(text, "\"event\":\"stop\"");
    bool is_early = is_stop || strstr(text, "\"kind\":\"callback\"") ||
                    (follows_stop && strstr(text, "\"event\":\"waker\""));
    follows_stop = is_stop;
    for (size_t i = 0; i < size - strlen("\n]\n"); i++)
        events_written += text[i] == '\n';
    if (!is_early)
        write_state();
    return pwrite(fd, text, size, offset);
}

/* ---- The program ---- */

static void act(void);

static void on_callback(void *flag) {
    *(bool *)flag = true;
    write_state();
    act();
}

static void on_timeout(void *arg) {
    (void)arg;
    act();
}

static void on_ready(int fd, unsigned events, void *arg) {
    (void)arg;
    char bytes[64];
    if (events & IOLOOP_READ)
        CHECK(read(fd, bytes, sizeof bytes) > 0);
    if (events & IOLOOP_WRITE && random_below(2))
        CHECK_EQUAL(ioloop_remove_handler(loop, fd), 0);
    act();
}

static void *add_callback(void *arg) {
    CHECK(callback_count < CALLBACKS_MAX);
    CHECK_EQUAL(ioloop_add_callback(loop, on_callback, &callback_has_run[callback_count++]), 0);
    write_state();
    return arg;
}

static void add_from_thread(void) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, add_callback, NULL) == 0 &&
          pthread_join(thread, NULL) == 0);
}

/* Whole milliseconds make ties. Some are in the past. */
static int64_t random_delay(void) {
    return ((int64_t)random_below(12) - 2) * MILLISECOND;
}

static void change_timeout(void) {
    ioloop_timeout *timeout = &timeouts[random_below(TIMEOUTS)];
    unsigned choice = random_below(5);
    if (choice == 0)
        ioloop_remove_timeout(loop, *timeout);
    else if (choice == 1)
        ioloop_move_timeout(loop, *timeout, ioloop_time(loop) + random_delay());
    else if (choice == 2)
        *timeout = ioloop_add_timeout(loop, ioloop_time(loop) + random_delay(), on_timeout, NULL);
    else
        *timeout = ioloop_call_later(loop, random_delay(), on_timeout, NULL);
}

/* Many of these calls fail, and must then leave no event. */
static void change_handler(void) {
    unsigned pair = random_below(PAIRS), choice = random_below(6), events = random_below(4);
    int fd = pairs[pair][0];
    if (choice == 0) {
        ioloop_remove_handler(loop, fd);
    } else if (choice == 1) {
        ioloop_set_handler(loop, fd, on_ready, NULL);
    } else if (choice == 2 && changed_at_wait[pair] != fake_clock_waits()) {
        /* Only once in a turn: an event that is dropped and wanted again may or may not be run. */
        changed_at_wait[pair] = fake_clock_waits();
        ioloop_update_handler(loop, fd, events);
    } else if (choice == 3) {
        send_byte(pairs[pair][1]);
    } else if (ioloop_add_handler(loop, fd, events, on_ready, NULL) == 0) {
        ioloop_label_fd(fd, "a <socket>");
    }
}

static void act(void) {
    for (unsigned count = random_below(4); count > 0; count--) {
        unsigned choice = random_below(16);
        if (choice < 2)
            add_callback(NULL);
        else if (choice < 3)
            add_from_thread();
        else if (choice < 8)
            change_timeout();
        else if (choice < 13)
            change_handler();
        else if (choice < 14)
            fake_clock_advance(MILLISECOND); /* work that takes time */
        else if (random_below(2))
            CHECK_EQUAL(periodic_start(periodics[1]), 0);
        else
            periodic_stop(periodics[1]);
    }
    if (++runs >= RUNS || random_below(50) == 0)
        ioloop_stop(loop);
}

static void during_wait(int64_t timeout) {
    if (timeout != 0 && random_below(4) == 0)
        add_from_thread();
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fputs("Usage: random_run SEED RECORDING STATES\n", stderr);
        return 2;
    }
    random_seed((unsigned)strtoul(argv[1], NULL, 10));
    CHECK(setenv("IOLOOP_RECORD", argv[2], true) == 0 && (states = fopen(argv[3], "w")));
    fake_clock_set(SECOND);
    CHECK((loop = ioloop_instance()) != NULL);
    write_state();
    for (int i = 0; i < PAIRS; i++)
        open_pair(pairs[i]);
    for (int i = 0; i < 2; i++) {
        ioloop_label_next(i == 0 ? "always on" : "on and off");
        CHECK((periodics[i] = periodic_new(loop, (5 + i) * MILLISECOND, on_timeout, NULL)) != NULL);
    }
    CHECK_EQUAL(periodic_start(periodics[0]), 0); /* so that no wait is for ever */
    fake_clock_watch_waits(during_wait);
    while (runs < RUNS)
        CHECK_EQUAL(ioloop_start(loop), 0);

    periodic_free(periodics[0]);
    periodic_free(periodics[1]);
    struct ioloop *closing = loop;
    loop = NULL;
    ioloop_close(closing);
    for (int i = 0; i < PAIRS; i++)
        close_pair(pairs[i]);
    return fclose(states) != 0;
}
