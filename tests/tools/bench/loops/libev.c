/* The work, on libev. */
#include "work.h"

#include <ev.h>

static struct ev_loop *loop;
static ev_timer *timers, timer;
static ev_idle *callbacks, each_turn;
static ev_async waker;

static double in_seconds(int64_t time) {
    return (double)time * 1e-9;
}

void loop_open(bool precise) {
    (void)precise;
    loop = ev_loop_new(EVBACKEND_EPOLL);
    check(loop != NULL, "ev_loop_new");
}

void loop_run(void) {
    ev_run(loop, 0);
}

void loop_stop(void) {
    ev_break(loop, EVBREAK_ALL);
}

static void readable(struct ev_loop *unused, ev_io *watcher, int events) {
    (void)unused, (void)events;
    on_readable(watcher->fd);
}

void loop_watch(int fd) {
    ev_io *watcher = zeroed(1, sizeof *watcher);
    ev_io_init(watcher, readable, fd, EV_READ);
    ev_io_start(loop, watcher);
}

static void timed_out(struct ev_loop *unused, ev_timer *watcher, int events) {
    (void)unused, (void)watcher, (void)events;
    count_down();
}

void loop_make_timeouts(size_t count) {
    timers = zeroed(count, sizeof *timers);
    for (size_t i = 0; i < count; i++)
        ev_init(&timers[i], timed_out);
}

void loop_add_timeouts(const int64_t *delays, size_t count) {
    ev_now_update(loop);
    for (size_t i = 0; i < count; i++) {
        ev_timer_set(&timers[i], in_seconds(delays[i]), 0);
        ev_timer_start(loop, &timers[i]);
    }
}

void loop_remove_timeouts(size_t count) {
    for (size_t i = 0; i < count; i++)
        ev_timer_stop(loop, &timers[i]);
}

void loop_rearm_timeouts(const uint32_t *which, const int64_t *delays, size_t count) {
    for (size_t i = 0; i < count; i++) {
        timers[which[i]].repeat = in_seconds(delays[i]);
        ev_timer_again(loop, &timers[which[i]]);
    }
}

static void late(struct ev_loop *unused, ev_timer *watcher, int events) {
    (void)unused, (void)watcher, (void)events;
    on_late();
}

void loop_call_later(int64_t delay) {
    ev_now_update(loop);
    ev_timer_init(&timer, late, in_seconds(delay), 0);
    ev_timer_start(loop, &timer);
}

static void tick(struct ev_loop *unused, ev_timer *watcher, int events) {
    (void)unused, (void)watcher, (void)events;
    on_tick();
}

void loop_repeat(int64_t interval) {
    ev_now_update(loop);
    ev_timer_init(&timer, tick, in_seconds(interval), in_seconds(interval));
    ev_timer_start(loop, &timer);
}

static void counted(struct ev_loop *unused, ev_idle *watcher, int events) {
    (void)unused, (void)watcher, (void)events;
    count_down();
}

void loop_make_callbacks(size_t count) {
    callbacks = zeroed(count, sizeof *callbacks);
    for (size_t i = 0; i < count; i++)
        ev_idle_init(&callbacks[i], counted);
}

void loop_add_callbacks(size_t count) {
    for (size_t i = 0; i < count; i++)
        ev_feed_event(loop, &callbacks[i], EV_CUSTOM);
}

void loop_call_each_turn(void) {
    ev_idle_init(&each_turn, counted);
    ev_idle_start(loop, &each_turn);
}

static void woken(struct ev_loop *unused, ev_async *watcher, int events) {
    (void)unused, (void)watcher, (void)events;
    on_wake();
}

void loop_allow_wakes(void) {
    ev_async_init(&waker, woken);
    ev_async_start(loop, &waker);
}

void loop_wake(void) {
    ev_async_send(loop, &waker);
}
