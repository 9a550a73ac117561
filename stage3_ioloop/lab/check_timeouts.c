/* Steps 3 and 4: setting, removing and moving timeouts. */
#include "check.h"

#define MS MILLISECOND
#define OVERFLOWS "add with clock_after, and compare two times before you subtract them"

/* ---- Step 3 ---- */

void deadlines(void) {
    open_world();
    expect_case("set in this order: d for 2500 ms, a for 0.4 ms, b and c for 30 ms");
    add_at(2500 * MS, note_with_time, "d");
    add_at(400 * MICROSECOND, note_with_time, "a");
    add_at(30 * MS, note_with_time, "b");
    add_at(30 * MS, note_with_time, "c");
    run();
    expect_notes("what ran, @ which ms", "a@0.4 b@30 c@30 d@2500 (sleeps)",
                 occurrences(notes(), "c@30 b@30")
                     ? "a new timeout goes after those with the same deadline"
                     : "wait for the earliest deadline minus ioloop_clock(), in nanoseconds");
    expect_between("the number of sleeps", world.sleeps, 1, 3, "sleep right up to the deadline");
    add_at(DAY, note_text, "dropped");
    add_at(DAY, note_text, "dropped");
    close_world();
    expect_lacks("what ran", notes(), "dropped", "free_loop frees timeouts, and runs none");
}

static void work_then_set(void *text) {
    fake_clock_advance(50 * MS);
    expect_that(ioloop_call_later(loop, 10 * MS, note_with_time, text),
                "ioloop_call_later to return a handle", "0",
                "return what ioloop_add_timeout returns");
}

void slow_work(void) {
    open_world();
    expect_case("a is set for 20 ms; at 10 ms a timeout works for 50 ms, then sets b for 10 ms on");
    add_at(20 * MS, note_with_time, "a");
    add_at(10 * MS, work_then_set, "b");
    run();
    expect_notes("what ran, @ which ms", "a@60 b@70 (sleeps)",
                 occurrences(notes(), "a@")
                     ? "read the clock afresh, in ioloop_call_later and before the wait"
                     : "a negative wait means for ever: if the deadline has passed, wait for 0 ns");
    close_world();
}

static void expect_not_early(void *deadline) {
    expect_that(ioloop_clock() >= *(int64_t *)deadline, "no timeout to run before its deadline",
                "one that ran early",
                "a wait can end early, so compare each deadline with the clock");
    note("ran");
}

void uneven_time(void) {
    open_world();
    expect_case("a timeout is 30 days off, and each wait ends after 7 days");
    int64_t deadline = START + 30 * DAY;
    world.longest_wait = 7 * DAY;
    add_at(30 * DAY, expect_not_early, &deadline);
    run();
    expect_notes("what happened", "ran (sleeps)", "keep every time in an int64_t");

    expect_case("the clock moves on by 10 ns at each reading");
    fake_clock_set_tick(10);
    for (int delay = 0; delay < 100; delay += 3) {
        int before = occurrences(notes(), "ran");
        deadline = ioloop_clock() + delay;
        add_at(deadline - START, expect_not_early, &deadline);
        run();
        expect_that(occurrences(notes(), "ran") > before, "the loop not to sleep past a deadline",
                    "a wait with no end",
                    "read the clock once to work out a wait; between two readings it can pass the "
                    "deadline");
    }
    close_world();
}

static const int64_t extreme_times[] = {INT64_MIN,     INT64_MIN + 1, -1,   0,
                                        NEVER - START, NEVER - 1,     NEVER};
static bool is_delay;

static void set_extreme(void *time) {
    if (is_delay)
        ioloop_call_later(loop, *(int64_t *)time, note_text, TEXT("x"));
    else
        ioloop_add_timeout(loop, *(int64_t *)time, note_text, TEXT("x"));
}

/* One that is set by a timeout is still there when the loop works out its wait. */
static void expect_each_extreme(void) {
    for (size_t i = 0; i < 2 * COUNT_OF(extreme_times); i++) {
        const int64_t *time = &extreme_times[i / 2];
        is_delay = i % 2;
        open_world();
        expect_case("a timeout sets x with the %s %lld, and y is set for 1 ms",
                    is_delay ? "delay" : "deadline", (long long)*time);
        forget_notes();
        add_at(0, set_extreme, time);
        add_at(MS, note_with_time, "y");
        run();
        expect_notes("what ran", *time <= 0 ? "x y@1 (sleeps)" : "y@1 (sleeps)", OVERFLOWS);
        close_world();
    }
}

void extremes(void) {
    open_world();
    expect_case("there is no memory");
    fault_inject("malloc", FAULT_EVERY_CALL, ENOMEM);
    int added = 0;
    while (added < 500 && ioloop_call_later(loop, MS, note_text, TEXT("m")))
        added++;
    if (added < 500)
        expect_error("ioloop_call_later", -1, ENOMEM, "leave errno as malloc set it");
    fault_clear();
    run();
    expect_number("the number of timeouts that ran", occurrences(notes(), "m"), added,
                  "when there is no memory, return 0 and leave the timeouts as they were");
    close_world();
    expect_each_extreme();
}

static void set_itself(void *text) {
    note_text(text);
    add(note_text, "c");
    int count = occurrences(notes(), text);
    if (count < 3)
        add_at(count == 1 ? -SECOND : 0, set_itself, text);
}

void timeout_turns(void) {
    open_world();
    expect_case("t and u are due; t adds callback c, and sets itself again with a past deadline");
    add_at(0, set_itself, "t");
    add_at(0, note_text, "u");
    run();
    expect_notes("what ran", "t u c t c t c (sleeps)",
                 "a turn runs all the timeouts that were due when it came to them, and no new one");
    expect_case("then timeout x is due, and a callback stops the loop");
    add_at(0, note_text, "x");
    add(note_and_stop, "stop");
    run();
    expect_notes("what ran", "t u c t c t c (sleeps) stop x",
                 "a turn runs its callbacks and then its timeouts, even after a stop");
    close_world();
}

/* ---- Step 4 ---- */

static ioloop_timeout a, b, c;

static void move_to(ioloop_timeout timeout, int64_t since_start) {
    expect_number(
        "the result of ioloop_move_timeout",
        ioloop_move_timeout(loop, timeout, START + since_start), 0,
        "it must find any timeout that has not run yet, keep its handle, and need no malloc");
}

void removing(void) {
    open_world();
    expect_case("a to e are set for 10 to 50 ms; a, c and e are removed; f is set for 60 ms");
    ioloop_timeout handles[5];
    for (int i = 0; i < 5; i++)
        handles[i] = add_at(10 * MS * (i + 1), note_with_time, format("%c", 'a' + i));
    for (int i = 0; i < 5; i += 2)
        ioloop_remove_timeout(loop, handles[i]);
    add_at(60 * MS, note_with_time, "f");
    run();
    expect_notes("what ran, @ which ms", "b@20 d@40 f@60 (sleeps)",
                 "remove the one timeout with that handle, be it first, last or in between");

    expect_case("then g and h are set, and 0 and all the old handles are removed");
    add_at(70 * MS, note_text, "g");
    add_at(80 * MS, note_text, "h");
    ioloop_remove_timeout(loop, 0);
    for (int i = 0; i < 5; i++)
        ioloop_remove_timeout(loop, handles[i]);
    run();
    expect_contains("what ran", notes(), "g h",
                    "a handle was used again: take handles from a counter that only goes up");
    close_world();
}

void moving(void) {
    open_world();
    expect_case("a, b and c are set for 10, 20 and 30 ms; c moves to 5, and a to 90 and then 20");
    a = add_at(10 * MS, note_with_time, "a");
    b = add_at(20 * MS, note_with_time, "b");
    c = add_at(30 * MS, note_with_time, "c");
    fault_inject("malloc", FAULT_EVERY_CALL, ENOMEM);
    move_to(c, 5 * MS);
    move_to(a, 90 * MS);
    move_to(a, 20 * MS);
    fault_clear();
    run();
    expect_notes("what ran, @ which ms", "c@5 b@20 a@20 (sleeps)",
                 "a moved timeout takes its place in the order as a new one would");
    expect_case("then a is moved to IOLOOP_NEVER, and b to INT64_MIN");
    CHECK_CALL(ioloop_move_timeout(loop, add_at(DAY, note_text, "a"), IOLOOP_NEVER), OVERFLOWS);
    CHECK_CALL(ioloop_move_timeout(loop, add_at(DAY, note_text, "b"), INT64_MIN), OVERFLOWS);
    run();
    expect_notes("what ran", "c@5 b@20 a@20 (sleeps) b (sleeps)", OVERFLOWS);
    expect_error("moving a timeout that has run", ioloop_move_timeout(loop, a, START), ENOENT,
                 "if the handle is not found, set errno and return -1");
    close_world();
}

static void meddle(void *text) {
    note_with_time(text);
    expect_error("moving the timeout that is running", ioloop_move_timeout(loop, a, START + SECOND),
                 ENOENT, "take a timeout out before you call it");
    ioloop_remove_timeout(loop, a);
    ioloop_remove_timeout(loop, b);
    expect_number("the result of moving c", ioloop_move_timeout(loop, c, START + 50 * MS), 0,
                  "look among the timeouts that are due in this turn, too");
}

static void move_to_now(void *text) {
    note_text(text);
    add(note_text, "callback");
    move_to(b, ioloop_clock() - START);
}

void from_a_timeout(void) {
    open_world();
    expect_case("a, b, c and d are due at 10 ms; a removes itself and b, and moves c to 50 ms");
    a = add_at(10 * MS, meddle, "a");
    b = add_at(10 * MS, note_with_time, "b");
    c = add_at(10 * MS, note_with_time, "c");
    add_at(10 * MS, note_with_time, "d");
    run();
    expect_notes("what ran, @ which ms", "a@10 d@10 c@50 (sleeps)",
                 "removing must also reach the timeouts that are due in this turn");

    expect_case("then a, b and c are due; a adds a callback, and moves b to the time now");
    forget_notes();
    add_at(50 * MS, move_to_now, "a");
    b = add_at(50 * MS, note_text, "b");
    add_at(50 * MS, note_text, "c");
    run();
    expect_notes("what ran", "a c callback b (sleeps)",
                 "a timeout that is moved by a timeout waits for the next turn, as a new one does");
    close_world();
}

static size_t largest_block;

static int watch_block_size(struct fault_call *call) {
    largest_block = call->size > largest_block ? call->size : largest_block;
    return 0;
}

void flat_memory(void) {
    open_world();
    expect_case("50,000 timeouts are set for an hour from now, and each is removed at once");
    add_at(SECOND, note_text, "a");
    long blocks = fault_blocks_in_use();
    fault_set_hook(watch_block_size);
    for (int i = 0; i < 50000; i++) {
        ioloop_remove_timeout(loop, add_at(3600 * SECOND, note_text, "removed"));
        expect_that(fault_blocks_in_use() < blocks + 2000 && largest_block < 200000,
                    "the loop's memory not to grow", "more and more",
                    "a removed timeout is only marked, and keeps its memory until its deadline");
    }
    close_world();
}

/* Nobody can wait for 2^32 timeouts. So this finds each 32-bit number that goes up by one with
 * every timeout, and moves it on to just before it would wrap round. */
static struct counter { uint32_t *address, first_value; } counters[64];
static size_t counter_count;

static void note_counter(const void *address, size_t size) {
    if (size == sizeof(uint32_t) && counter_count < COUNT_OF(counters))
        counters[counter_count++].address = (uint32_t *)address;
}

static void expect_new_handles(ioloop_timeout first, int count) {
    for (int i = 0; i < count; i++) {
        ioloop_timeout handle = ioloop_add_timeout(loop, START, note_text, NULL);
        expect_that(
            handle && handle != first, "each handle to be new, and not 0",
            handle ? "the first one again" : "0",
            "the counter has wrapped round: keep it in an ioloop_timeout, which has 64 bits");
        ioloop_remove_timeout(loop, handle);
    }
}

void new_handles(void) {
    enum { ROUNDS = 70000 };
    explore_watch_writes(NULL);
    open_world();
    expect_case("timeouts are set and removed, one after another, over 4,000,000,000 times");
    ioloop_timeout first = add_at(0, note_text, NULL);
    ioloop_remove_timeout(loop, first);
    explore_watch_writes(note_counter);
    expect_new_handles(first, 1);
    explore_watch_writes(NULL);
    for (size_t i = 0; i < counter_count; i++)
        counters[i].first_value = *counters[i].address;
    expect_new_handles(first, ROUNDS);
    for (size_t i = 0; i < counter_count; i++) {
        if (*counters[i].address - counters[i].first_value == ROUNDS)
            *counters[i].address = UINT32_MAX - 3;
    }
    expect_new_handles(first, 2000);
    close_world();
}

/* The model is an array. `order` is 0 for a timeout that is not set. */
static struct modelled {
    ioloop_timeout handle;
    int64_t deadline;
    long order;
} model[40];
static long last_order, changes_left;

static const struct modelled *next_in_model(void) {
    const struct modelled *best = NULL;
    for (const struct modelled *each = model; each < model + COUNT_OF(model); each++) {
        if (each->order && (!best || each->deadline < best->deadline ||
                            (each->deadline == best->deadline && each->order < best->order)))
            best = each;
    }
    return best;
}

static void follow_model(void *arg);
static void change_in_callback(void *arg);

static void change_at_random(int count) {
    for (; count > 0 && changes_left > 0; count--, changes_left--) {
        struct modelled *one = &model[random_below(COUNT_OF(model))];
        if (random_below(8) == 0)
            add(change_in_callback, NULL);
        if (random_below(4) == 0) {
            ioloop_remove_timeout(loop, one->handle);
            one->order = 0;
            continue;
        }
        one->deadline = ioloop_clock() + 700 * MS * random_below(8);
        if (one->order)
            move_to(one->handle, one->deadline - START);
        else
            one->handle = add_at(one->deadline - START, follow_model, one);
        one->order = ++last_order;
    }
}

static void change_in_callback(void *arg) {
    (void)arg;
    change_at_random(2);
}

static void follow_model(void *arg) {
    struct modelled *one = arg;
    expect_that(one->order, "only timeouts that are set to run", "one that is not set",
                "one was removed, or ran twice");
    expect_that(one == next_in_model(), "timeouts to run by deadline, and then in the order set",
                "one that ran too soon",
                "removing or moving one timeout has lost another, or spoilt the order");
    expect_number("how many ns late a timeout ran", ioloop_clock() - one->deadline, 0,
                  "the wait is not worked out from the earliest deadline that is left");
    one->order = 0;
    change_at_random(4);
}

void random_timeouts(void) {
    for (unsigned seed = first_seed(); seed < first_seed() + 5; seed++) {
        open_world();
        random_seed(seed);
        expect_case("600 random sets, moves and removals, with IOLOOP_SEED=%u", seed);
        for (size_t i = 0; i < COUNT_OF(model); i++)
            model[i] = (struct modelled){0};
        changes_left = 600;
        change_at_random(100);
        run();
        expect_that(!next_in_model(), "every timeout that is still set to run",
                    "one that never ran", "removing or moving one timeout has lost another");
        close_world();
    }
}
