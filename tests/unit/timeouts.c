/* Timeouts, on the fake clock. */
#include "timeouts.h"
#include "fake_time.h"

#define DAY (IOLOOP_SECOND * 60 * 60 * 24)

static ioloop_timeout at(int64_t deadline, const char *name) {
    ioloop_timeout timeout = ioloop_add_timeout(loop, deadline, note_time, TEXT(name));
    CHECK(timeout != 0);
    return timeout;
}

static void the_earliest_runs_first_and_ties_keep_their_order(void) {
    at(30, "last");
    static const char *const tied[] = {"a", "b", "c", "c", "d", "e", "f"};
    for (size_t i = 0; i < COUNT_OF(tied); i++)
        at(20, tied[i]);
    at(INT64_MIN, "past");
    run_until(100);
    CHECK_TEXT(notes(), "past@0 a@20 b@20 c@20 c@20 d@20 e@20 f@20 last@30");
}

static void each_takes_one_wait_of_just_its_length(void) {
    size_t before = fake_clock_waits();
    run_until(400000);
    CHECK_EQUAL(fake_clock_last_timeout(), 400000);
    CHECK_EQUAL(fake_clock_waits() - before, 1);
    run_until(30 * DAY);
    CHECK_EQUAL(ioloop_time(loop), 30 * DAY);
}

static void work_and_then_set(void *name) {
    fake_clock_advance(1000);
    CHECK(ioloop_call_later(loop, 10, note_time, name));
}

static void a_delay_counts_from_now_even_after_a_long_callback(void) {
    CHECK(ioloop_add_timeout(loop, 5, work_and_then_set, TEXT("after")));
    run_until(5000);
    CHECK_TEXT(notes(), "after@1015");
}

static void a_huge_delay_does_not_wrap_round(void) {
    fake_clock_set(5);
    CHECK(ioloop_call_later(loop, INT64_MAX - 1, note_time, TEXT("never")));
    CHECK(ioloop_call_later(loop, INT64_MIN, note_time, TEXT("now")));
    run_until(DAY);
    CHECK_TEXT(notes(), "now@5");
}

static void remove_it(void *timeout) {
    ioloop_remove_timeout(loop, *(ioloop_timeout *)timeout);
}

static void one_that_is_due_can_remove_another_or_itself(void) {
    ioloop_timeout victim, self = ioloop_add_timeout(loop, 5, remove_it, &self);
    CHECK(ioloop_add_timeout(loop, 5, remove_it, &victim));
    victim = at(5, "victim");
    at(5, "bystander");
    run_until(10);
    CHECK_TEXT(notes(), "bystander@5");
}

static void an_old_handle_does_not_fit_a_new_timeout(void) {
    ioloop_timeout fired = at(1, "fired");
    run_until(2);
    ioloop_timeout removed = at(3, "removed");
    ioloop_remove_timeout(loop, removed);
    at(5, "a");
    at(5, "b");
    const ioloop_timeout stale[] = {fired, removed, 0, UINT64_MAX};
    for (size_t i = 0; i < COUNT_OF(stale); i++) {
        ioloop_remove_timeout(loop, stale[i]);
        CHECK_FAILS(ioloop_move_timeout(loop, stale[i], 9), ENOENT);
    }
    run_until(10);
    CHECK_TEXT(notes(), "fired@1 a@5 b@5");
}

static void a_move_is_like_removing_and_adding(void) {
    ioloop_timeout later = at(10, "later"), sooner = at(30, "sooner");
    at(20, "still");
    CHECK_EQUAL(ioloop_move_timeout(loop, later, 20), 0);
    CHECK_EQUAL(ioloop_move_timeout(loop, sooner, 5), 0);
    run_until(100);
    CHECK_TEXT(notes(), "sooner@5 still@20 later@20");
}

/* ---- These two look inside ---- */

static void a_million_that_are_removed_leave_nothing_behind(void) {
    struct timeouts timeouts = {0};
    for (int i = 0; i < 1000000; i++) {
        ioloop_timeout timeout =
            ioloop_timeouts_add(&timeouts, DAY / 24 + i, (struct task){stop, 0});
        ioloop_timeouts_remove(&timeouts, timeout);
    }
    CHECK_EQUAL(timeouts.heap_capacity, 1);
    CHECK_EQUAL(timeouts.slot_capacity, 1);
    ioloop_timeouts_free(&timeouts);
}

static void handles_do_not_repeat_when_a_slots_count_runs_out(void) {
    struct timeouts timeouts = {0};
    struct task task = {stop, NULL};
    ioloop_timeout first = ioloop_timeouts_add(&timeouts, 0, task);
    ioloop_timeouts_remove(&timeouts, first);
    timeouts.slots[0].generation = UINT32_MAX;
    for (int i = 0; i < 3; i++) {
        ioloop_timeout next = ioloop_timeouts_add(&timeouts, 0, task);
        CHECK(next != 0 && next != first);
        ioloop_timeouts_remove(&timeouts, next);
    }
    ioloop_timeouts_free(&timeouts);
}

int main(int argc, char **argv) {
    return RUN_TESTS(
        argc, argv, open_loop_at_zero, close_loop,
        TEST(the_earliest_runs_first_and_ties_keep_their_order),
        TEST(each_takes_one_wait_of_just_its_length),
        TEST(a_delay_counts_from_now_even_after_a_long_callback),
        TEST(a_huge_delay_does_not_wrap_round), TEST(one_that_is_due_can_remove_another_or_itself),
        TEST(an_old_handle_does_not_fit_a_new_timeout), TEST(a_move_is_like_removing_and_adding),
        TEST(a_million_that_are_removed_leave_nothing_behind),
        TEST(handles_do_not_repeat_when_a_slots_count_runs_out));
}
