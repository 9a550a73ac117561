/* The work, on our loop. */
#include "work.h"

#include "ioloop.h"
#include "periodic.h"

static struct ioloop *loop;
static ioloop_timeout *timeouts;

void loop_open(bool precise) {
    (void)precise;
    loop = ioloop_instance();
    check(loop != NULL, "ioloop_instance");
}

void loop_run(void) {
    check(ioloop_start(loop) == 0, "ioloop_start");
}

void loop_stop(void) {
    ioloop_stop(loop);
}

static void readable(int fd, unsigned events, void *arg) {
    (void)events, (void)arg;
    on_readable(fd);
}

void loop_watch(int fd) {
    check(ioloop_add_handler(loop, fd, IOLOOP_READ, readable, NULL) == 0, "ioloop_add_handler");
}

static void counted(void *arg) {
    (void)arg;
    count_down();
}

void loop_make_timeouts(size_t count) {
    timeouts = zeroed(count, sizeof *timeouts);
}

void loop_add_timeouts(const int64_t *delays, size_t count) {
    int64_t now = ioloop_time(loop);
    for (size_t i = 0; i < count; i++)
        timeouts[i] = ioloop_add_timeout(loop, now + delays[i], counted, NULL);
}

void loop_remove_timeouts(size_t count) {
    for (size_t i = 0; i < count; i++)
        ioloop_remove_timeout(loop, timeouts[i]);
}

void loop_rearm_timeouts(const uint32_t *which, const int64_t *delays, size_t count) {
    int64_t now = ioloop_time(loop);
    for (size_t i = 0; i < count; i++)
        ioloop_move_timeout(loop, timeouts[which[i]], now + delays[i]);
}

static void late(void *arg) {
    (void)arg;
    on_late();
}

void loop_call_later(int64_t delay) {
    ioloop_call_later(loop, delay, late, NULL);
}

static void tick(void *arg) {
    (void)arg;
    on_tick();
}

void loop_repeat(int64_t interval) {
    static struct periodic *periodic;
    periodic = periodic_new(loop, interval, tick, NULL);
    check(periodic && periodic_start(periodic) == 0, "start a periodic");
}

void loop_make_callbacks(size_t count) {
    (void)count;
}

static void add_callbacks(void *arg) {
    for (size_t i = 0, count = *(size_t *)arg; i < count; i++)
        ioloop_add_callback(loop, counted, NULL);
}

/* From inside the loop, as a program's callbacks are. */
void loop_add_callbacks(size_t count) {
    static size_t wanted;
    wanted = count;
    ioloop_add_callback(loop, add_callbacks, &wanted);
}

static void again(void *arg) {
    count_down();
    ioloop_add_callback(loop, again, arg);
}

void loop_call_each_turn(void) {
    ioloop_add_callback(loop, again, NULL);
}

static void woken(void *arg) {
    (void)arg;
    on_wake();
}

void loop_allow_wakes(void) {
}

void loop_wake(void) {
    ioloop_add_callback(loop, woken, NULL);
}
