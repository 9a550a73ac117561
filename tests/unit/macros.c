/* Every public macro takes a comma in any argument, and still finds the function's name. */
#include "fake_time.h"
#include "periodic.h"

#include <stdlib.h>
#include <string.h>

struct point {
    int x, y;
};

static void sum(void *arg) {
    const struct point *point = arg;
    note("%d", point->x + point->y);
}

static void never(int fd, unsigned events, void *arg) {
    (void)fd, (void)events, (void)arg;
    note("never");
}

static void sum_when_ready(int fd, unsigned events, void *arg) {
    (void)fd, (void)events;
    sum(arg);
}

static int ends[2];

static void set_up(void) {
    CHECK_EQUAL(setenv("IOLOOP_TRACE", "1", true), 0);
    capture_stderr();
    open_loop_at_zero();
    open_pair(ends);
}

static const char *end(void) {
    close_loop();
    close_pair(ends);
    return captured_stderr();
}

static void those_for_callbacks_and_time(void) {
    CHECK_EQUAL(ioloop_add_callback(loop, sum, &(struct point){1, 2}), 0);
    CHECK(ioloop_add_timeout(loop, (struct point){1, 9}.x, sum, &(struct point){2, 2}));
    CHECK(ioloop_call_later(loop, (struct point){9, 2}.y, sum, &(struct point){3, 2}));
    CHECK(ioloop_call_later(loop, 3, note_text, (char *)"a\",(" + (',' == ')')));
    struct periodic *periodic = periodic_new(loop, 4, sum, &(struct point){4, 2});
    CHECK(periodic && periodic_start(periodic) == 0);
    run_until(5);
    periodic_free(periodic);
    const char *trace = end();
    CHECK_TEXT(notes(), "3 4 5 a\",( 6");
    CHECK(strstr(trace, "#1 sum (callback)") && strstr(trace, "#3 sum (timeout)") &&
          strstr(trace, "#4 sum (timeout)") && strstr(trace, "#5 note_text (timeout)") &&
          strstr(trace, "#6 sum (timeout)"));
}

static void stop_at_wait(int64_t timeout) {
    (void)timeout;
    ioloop_stop(loop);
}

static void those_for_the_loops_handlers(void) {
    CHECK_EQUAL(ioloop_add_handler(loop, ends[0], IOLOOP_WRITE, never, &(struct point){1, 2}), 0);
    CHECK_EQUAL(ioloop_set_handler(loop, ends[0], sum_when_ready, &(struct point){2, 2}), 0);
    fake_clock_watch_waits(stop_at_wait);
    run();
    CHECK(strstr(end(), " sum_when_ready (fd "));
    CHECK_TEXT(notes(), "4");
}

static void those_of_the_selector(void) {
    struct selector *selector = selector_new();
    CHECK(selector != NULL);
    CHECK_EQUAL(selector_register(selector, ends[0], SELECTOR_WRITE, never, &(struct point){1, 2}),
                0);
    CHECK_EQUAL(selector_set_handler(selector, ends[0], sum_when_ready, &(struct point){2, 2}), 0);
    CHECK_EQUAL(selector_select(selector, 0), 1);
    selector_dispatch(selector);
    selector_free(selector);
    CHECK(strstr(end(), " sum_when_ready (fd "));
    CHECK_TEXT(notes(), "4");
}

static void a_name_may_be_given(void) {
    CHECK_EQUAL(ioloop_add_callback_named(loop, sum, &(struct point){1, 2}, "one, two"), 0);
    CHECK_EQUAL(ioloop_add_callback_named(loop, stop, NULL, NULL), 0);
    run();
    const char *trace = end();
    CHECK(strstr(trace, "#1 one, two (callback)") && strstr(trace, "#2 (no name) (callback)"));
}

int main(int argc, char **argv) {
    return RUN_TESTS(argc, argv, set_up, NULL, TEST(those_for_callbacks_and_time),
                     TEST(those_for_the_loops_handlers), TEST(those_of_the_selector),
                     TEST(a_name_may_be_given));
}
