/* PeriodicCallback, on the fake clock. */
#include "periodic.h"
#include "fake_time.h"

#include <math.h>

#define YEAR (IOLOOP_SECOND * 60 * 60 * 24 * 365)

static struct periodic *periodic;
static int calls;

static void tear_down(void) {
    periodic_free(periodic);
    periodic = NULL;
    calls = 0;
    close_loop();
}

static void start(int64_t interval, ioloop_callback *callback, void *arg) {
    CHECK((periodic = periodic_new(loop, interval, callback, arg)) != NULL);
    CHECK(!periodic_is_running(periodic));
    CHECK_EQUAL(periodic_start(periodic), 0);
    CHECK(periodic_is_running(periodic));
}

static void note_call(void) {
    note("%lld", (long long)ioloop_time(loop));
    calls++;
}

/* Each call takes the next of the durations, which end with -1. */
static void work(void *durations) {
    int64_t duration = ((const int64_t *)durations)[calls];
    note_call();
    if (duration < 0)
        ioloop_stop(loop);
    else
        fake_clock_advance(duration);
}

static void work_does_not_add_up_to_drift(void) {
    start(100, work, (int64_t[]){30, 30, -1});
    run();
    CHECK_TEXT(notes(), "100 200 300");
}

static void an_overrun_skips_beats_as_tornado_does(void) {
    fake_clock_set(1000);
    start(10, work, (int64_t[]){9, 9, 10, 11, 20, 20, 35, 35, 0, 0, -1});
    run();
    CHECK_TEXT(notes(), "1010 1020 1030 1050 1070 1100 1130 1170 1210 1220 1230");
}

static void jump(void *duration) {
    fake_clock_advance(*(int64_t *)duration);
}

static void lateness_does_not_move_the_beat(void) {
    start(100, work, (int64_t[]){0, 0, -1});
    CHECK(ioloop_add_timeout(loop, 90, jump, &(int64_t){25}));
    run();
    CHECK_TEXT(notes(), "115 200 300");
}

/* To count the missed beats one by one would take far longer than the watchdog allows. */
static void a_year_that_is_missed_is_one_call(void) {
    start(10, work, (int64_t[]){0, -1});
    fake_clock_set(YEAR + 3);
    run();
    CHECK_TEXT(notes(), "31536000000000003 31536000000000010");
}

static void a_huge_interval_does_not_wrap_round(void) {
    fake_clock_set(5);
    start(INT64_MAX, work, (int64_t[]){-1});
    run_until(YEAR);
    CHECK_TEXT(notes(), "");
}

static void bad_arguments_are_refused(void) {
    CHECK(!periodic_new(loop, 0, stop, NULL) && errno == EINVAL);
    CHECK(!periodic_new(loop, -1, stop, NULL) && errno == EINVAL);
    CHECK(!periodic_new(loop, 1, NULL, NULL) && errno == EINVAL);
    start(1, stop, NULL);
    CHECK_FAILS(periodic_set_jitter(periodic, -0.1), EINVAL);
    CHECK_FAILS(periodic_set_jitter(periodic, 1.1), EINVAL);
    CHECK_FAILS(periodic_set_jitter(periodic, (double)NAN), EINVAL);
}

/* ---- Starting and stopping ---- */

/* The first call takes 5, and then follows a script: s is start, x is stop, f is free. */
static void follow(void *script) {
    note_call();
    fake_clock_advance(5);
    for (const char *step = script; calls == 1 && *step; step++) {
        if (*step == 's')
            CHECK_EQUAL(periodic_start(periodic), 0);
        else if (*step == 'x')
            periodic_stop(periodic);
        else
            periodic_free(periodic);
        if (*step == 'f')
            periodic = NULL;
    }
}

static void whatever_its_callback_does_there_is_one_chain_at_most(void) {
    static const char *const scripts[] = {"", "s", "x", "xx", "xs", "xsxss", "xsx", "f", "xsf"};
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        note("[%s]", scripts[i]);
        start(100, follow, TEXT(scripts[i]));
        run_until(350);
        tear_down();
        open_loop_at_zero();
    }
    CHECK_TEXT(notes(), "[] 100 200 300 [s] 100 200 300 [x] 100 [xx] 100 [xs] 100 205 305 "
                        "[xsxss] 100 205 305 [xsx] 100 [f] 100 [xsf] 100");
}

static void a_second_start_changes_nothing_and_a_restart_moves_the_beat(void) {
    start(100, follow, TEXT(""));
    run_until(50);
    CHECK_EQUAL(periodic_start(periodic), 0);
    run_until(150);
    periodic_stop(periodic);
    CHECK(!periodic_is_running(periodic));
    CHECK_EQUAL(periodic_start(periodic), 0);
    run_until(400);
    CHECK_TEXT(notes(), "100 250 350");
}

/* ---- Jitter ---- */

static int64_t earliest, latest;

static void measure_offset(void *arg) {
    int64_t offset = ioloop_time(loop) - ++calls * INT64_C(1000);
    earliest = offset < earliest ? offset : earliest;
    latest = offset > latest ? offset : latest;
    if (calls == 5000)
        stop(arg);
}

/* Call N stays near beat N, so none is skipped or doubled and nothing adds up. */
static void jitter_spreads_calls_round_their_beats(void) {
    start(1000, measure_offset, NULL);
    CHECK_EQUAL(periodic_set_jitter(periodic, 1), 0);
    run();
    CHECK(earliest >= -500 && earliest < -450);
    CHECK(latest <= 500 && latest > 450);
}

int main(int argc, char **argv) {
    return RUN_TESTS(argc, argv, open_loop_at_zero, tear_down, TEST(work_does_not_add_up_to_drift),
                     TEST(an_overrun_skips_beats_as_tornado_does),
                     TEST(lateness_does_not_move_the_beat), TEST(a_year_that_is_missed_is_one_call),
                     TEST(a_huge_interval_does_not_wrap_round), TEST(bad_arguments_are_refused),
                     TEST(whatever_its_callback_does_there_is_one_chain_at_most),
                     TEST(a_second_start_changes_nothing_and_a_restart_moves_the_beat),
                     TEST(jitter_spreads_calls_round_their_beats));
}
