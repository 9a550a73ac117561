/* The work, on libevent. It runs without locks, so it is woken through a descriptor. */
#include "work.h"

#include <event2/event.h>
#include <event2/event_struct.h>
#include <sys/eventfd.h>

static struct event_base *base;
static struct event *events, timer;
static int waker;

static struct timeval in_timeval(int64_t time) {
    return (struct timeval){time / 1000000000, time % 1000000000 / 1000};
}

static void add(struct event *event, int64_t delay) {
    struct timeval time = in_timeval(delay);
    event_add(event, &time);
}

void loop_open(bool precise) {
    struct event_config *config = event_config_new();
    check(config != NULL, "event_config_new");
    event_config_set_flag(config,
                          EVENT_BASE_FLAG_NOLOCK | (precise ? EVENT_BASE_FLAG_PRECISE_TIMER : 0));
    base = event_base_new_with_config(config);
    event_config_free(config);
    check(base != NULL, "event_base_new");
}

void loop_run(void) {
    event_base_dispatch(base);
}

void loop_stop(void) {
    event_base_loopbreak(base);
}

static void watch(int fd, event_callback_fn callback) {
    struct event *event = event_new(base, fd, EV_READ | EV_PERSIST, callback, NULL);
    check(event && event_add(event, NULL) == 0, "event_add");
}

static void readable(int fd, short what, void *arg) {
    (void)what, (void)arg;
    on_readable(fd);
}

void loop_watch(int fd) {
    watch(fd, readable);
}

static void counted(int fd, short what, void *arg) {
    (void)fd, (void)what, (void)arg;
    count_down();
}

void loop_make_timeouts(size_t count) {
    events = zeroed(count, sizeof *events);
    for (size_t i = 0; i < count; i++)
        evtimer_assign(&events[i], base, counted, NULL);
}

void loop_add_timeouts(const int64_t *delays, size_t count) {
    for (size_t i = 0; i < count; i++)
        add(&events[i], delays[i]);
}

void loop_remove_timeouts(size_t count) {
    for (size_t i = 0; i < count; i++)
        event_del(&events[i]);
}

void loop_rearm_timeouts(const uint32_t *which, const int64_t *delays, size_t count) {
    for (size_t i = 0; i < count; i++)
        add(&events[which[i]], delays[i]);
}

static void late(int fd, short what, void *arg) {
    (void)fd, (void)what, (void)arg;
    on_late();
}

void loop_call_later(int64_t delay) {
    event_base_update_cache_time(base);
    evtimer_assign(&timer, base, late, NULL);
    add(&timer, delay);
}

static void tick(int fd, short what, void *arg) {
    (void)fd, (void)what, (void)arg;
    on_tick();
}

void loop_repeat(int64_t interval) {
    event_assign(&timer, base, -1, EV_PERSIST, tick, NULL);
    add(&timer, interval);
}

void loop_make_callbacks(size_t count) {
    loop_make_timeouts(count);
}

void loop_add_callbacks(size_t count) {
    for (size_t i = 0; i < count; i++)
        event_active(&events[i], EV_TIMEOUT, 0);
}

/* event_active from a callback would run in the same turn. */
static void again(int fd, short what, void *arg) {
    counted(fd, what, arg);
    add(&timer, 0);
}

void loop_call_each_turn(void) {
    evtimer_assign(&timer, base, again, NULL);
    add(&timer, 0);
}

static void woken(int fd, short what, void *arg) {
    (void)what, (void)arg;
    eventfd_t count;
    eventfd_read(fd, &count);
    on_wake();
}

void loop_allow_wakes(void) {
    waker = eventfd(0, EFD_NONBLOCK);
    watch(waker, woken);
}

void loop_wake(void) {
    eventfd_write(waker, 1);
}
