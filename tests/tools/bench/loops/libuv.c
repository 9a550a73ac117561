/* The work, on libuv. Its timers count whole milliseconds, so delays are rounded up. */
#include "work.h"

#include <uv.h>

static uv_loop_t *loop;
static uv_timer_t *timers, timer;
static uv_idle_t *callbacks, each_turn;
static uv_async_t waker;

struct watcher {
    uv_poll_t poll;
    int fd;
};

static uint64_t in_milliseconds(int64_t time) {
    return ((uint64_t)time + 999999) / 1000000;
}

void loop_open(bool precise) {
    (void)precise;
    loop = uv_default_loop();
    check(loop && uv_timer_init(loop, &timer) == 0, "uv_default_loop");
}

void loop_run(void) {
    uv_run(loop, UV_RUN_DEFAULT);
}

void loop_stop(void) {
    uv_stop(loop);
}

static void readable(uv_poll_t *poll, int status, int events) {
    (void)status, (void)events;
    on_readable(((struct watcher *)poll)->fd);
}

void loop_watch(int fd) {
    struct watcher *watcher = zeroed(1, sizeof *watcher);
    watcher->fd = fd;
    check(uv_poll_init(loop, &watcher->poll, fd) == 0 &&
              uv_poll_start(&watcher->poll, UV_READABLE, readable) == 0,
          "uv_poll_start");
}

static void timed_out(uv_timer_t *handle) {
    (void)handle;
    count_down();
}

void loop_make_timeouts(size_t count) {
    timers = zeroed(count, sizeof *timers);
    for (size_t i = 0; i < count; i++)
        uv_timer_init(loop, &timers[i]);
}

void loop_add_timeouts(const int64_t *delays, size_t count) {
    uv_update_time(loop);
    for (size_t i = 0; i < count; i++)
        uv_timer_start(&timers[i], timed_out, in_milliseconds(delays[i]), 0);
}

void loop_remove_timeouts(size_t count) {
    for (size_t i = 0; i < count; i++)
        uv_timer_stop(&timers[i]);
}

void loop_rearm_timeouts(const uint32_t *which, const int64_t *delays, size_t count) {
    for (size_t i = 0; i < count; i++)
        uv_timer_start(&timers[which[i]], timed_out, in_milliseconds(delays[i]), 0);
}

static void late(uv_timer_t *handle) {
    (void)handle;
    on_late();
}

void loop_call_later(int64_t delay) {
    uv_update_time(loop);
    uv_timer_start(&timer, late, in_milliseconds(delay), 0);
}

static void tick(uv_timer_t *handle) {
    (void)handle;
    on_tick();
}

void loop_repeat(int64_t interval) {
    uv_update_time(loop);
    uv_timer_start(&timer, tick, in_milliseconds(interval), in_milliseconds(interval));
}

static void once(uv_idle_t *handle) {
    uv_idle_stop(handle);
    count_down();
}

void loop_make_callbacks(size_t count) {
    callbacks = zeroed(count, sizeof *callbacks);
    for (size_t i = 0; i < count; i++)
        uv_idle_init(loop, &callbacks[i]);
}

void loop_add_callbacks(size_t count) {
    for (size_t i = 0; i < count; i++)
        uv_idle_start(&callbacks[i], once);
}

static void counted(uv_idle_t *handle) {
    (void)handle;
    count_down();
}

static void woken(uv_async_t *handle) {
    (void)handle;
    on_wake();
}

void loop_call_each_turn(void) {
    uv_idle_init(loop, &each_turn);
    uv_idle_start(&each_turn, counted);
}

void loop_allow_wakes(void) {
    check(uv_async_init(loop, &waker, woken) == 0, "uv_async_init");
}

void loop_wake(void) {
    uv_async_send(&waker);
}
