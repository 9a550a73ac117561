/* Steps 1 and 2: callbacks, stopping, handlers and the wait. */
#include "check.h"

#include <unistd.h>

/* ---- Step 1 ---- */

/* When the loop sleeps is for step 2 to judge. */
static void open_for_step_1(void) {
    open_world();
    world.hides_sleep = true;
}

enum { MANY = 3000 };
static char places[MANY];
static long next_place;

static void expect_place(void *place) {
    expect_number("the number of the next callback", (char *)place - places, next_place++,
                  "callbacks run first in, first out, and each with its own `arg`");
}

void in_order(void) {
    open_for_step_1();
    add(note_text, "a");
    add(note_text, "b");
    add(note_text, "b");
    add(note_and_stop, "stop");
    expect_notes("what ran before ioloop_start", "", "ioloop_add_callback only queues the call");
    run();
    expect_notes("what ran, of a b b stop", "a b b stop",
                 "each turn calls what is in the queue, oldest first, once each");
    expect_case("the loop is started again, with %d callbacks", MANY);
    for (int i = 0; i < MANY; i++)
        add(expect_place, &places[i]);
    add(note_and_stop, "again");
    run();
    expect_notes("what ran in the two runs", "a b b stop again",
                 "empty the queue as it runs, and clear `stopping` when the run ends");
    expect_number("the number that ran", next_place, MANY, "some were lost as the queue grew");
    close_world();
}

static void add_two_more(void *text) {
    note_text(text);
    add(note_text, "c");
    add(note_and_stop, "d");
}

void next_turn(void) {
    open_for_step_1();
    expect_case("a adds c and d; then comes stop, and then b");
    add(add_two_more, "a");
    add(note_and_stop, "stop");
    add(note_text, "b");
    run();
    expect_that(occurrences(notes(), "b") == 1, "b to run, as it is part of the same turn",
                "that it did not run once",
                "look at `stopping` between turns, and not between callbacks");
    expect_notes("what ran", "a stop b",
                 "c and d belong to the next turn: take the whole queue before running any of it");
    run();
    expect_notes("what had run after a second start", "a stop b c d",
                 "a callback that is added during a turn must stay in the queue");
    close_world();
}

void early_stop(void) {
    open_for_step_1();
    expect_case("ioloop_stop is called twice, before ioloop_start");
    add(note_and_stop, "a");
    ioloop_stop(loop);
    ioloop_stop(loop);
    expect_that(ioloop_stopping(loop), "ioloop_stopping to be true", "false", "set `stopping`");
    run();
    expect_notes("what ran", "",
                 "look at `stopping` before the first turn, and clear it only on the way out");
    expect_that(!ioloop_stopping(loop), "ioloop_stopping to be false after the run", "true",
                "clear `stopping` when the run ends");
    run();
    expect_notes("what ran after a second start", "a", "one run obeys all the stops so far");
    close_world();
}

static void misuse_from_inside(void *text) {
    expect_that(ioloop_running(loop), "ioloop_running to be true in a callback", "false",
                GIVEN_CODE);
    expect_error("ioloop_start in a callback", ioloop_start(loop), EBUSY, GIVEN_CODE);
    ioloop_close(loop);
    note_and_stop(text);
}

void closing(void) {
    open_for_step_1();
    add(misuse_from_inside, "a");
    run();
    add(note_text, "dropped");
    add(note_text, "dropped");
    ioloop_stop(loop);
    close_world();
    expect_notes("what had run after ioloop_close", "a",
                 "free_loop frees callbacks, and runs none");
    open_for_step_1();
    add(note_and_stop, "b");
    run();
    expect_notes("what had run after a second loop", "a b",
                 "keep the queue in struct ioloop, so that a new loop starts empty");
    close_world();
}

void no_memory(void) {
    open_for_step_1();
    add(expect_place, &places[0]);
    fault_inject("malloc", FAULT_EVERY_CALL, ENOMEM);
    int added = 1, result = 0;
    while (added < MANY && (result = ioloop_add_callback(loop, expect_place, &places[added])) == 0)
        added++;
    if (result != 0)
        expect_error("ioloop_add_callback with no memory", result, ENOMEM, "return -1");
    fault_clear();
    add(note_and_stop, "stop");
    run();
    expect_number("the number of callbacks that ran", next_place, added,
                  "when there is no memory, return -1 and leave the queue as it was");
    close_world();
}

/* ---- Step 2 ---- */

static int first[2], second[2];

static void read_one(int fd, unsigned events, void *name) {
    char byte;
    expect_number("the events that a reader gets", events, IOLOOP_READ,
                  "pass `events` on to the selector as it is");
    expect_number("the result of a handler's read", read(fd, &byte, 1), 1,
                  "call selector_dispatch once after each selector_select");
    note_text(name);
}

static void read_and_add(int fd, unsigned events, void *name) {
    read_one(fd, events, name);
    add(note_text, "callback");
}

static void write_once(int fd, unsigned events, void *name) {
    expect_number("the events that a writer gets", events, IOLOOP_WRITE,
                  "ioloop_update_handler passes `events` to selector_modify");
    note_text(name);
    expect_number("the result of ioloop_remove_handler", ioloop_remove_handler(loop, fd), 0,
                  "it must call selector_unregister");
}

void handlers(void) {
    open_world();
    open_pair(first);
    open_pair(second);
    add_reader(first[0], read_one, "a");
    add_reader(second[0], read_and_add, "b");
    expect_case("two bytes come for handler a, which reads one at a time");
    send_byte(first[1]);
    send_byte(first[1]);
    run();
    expect_notes("what happened", "a a (sleeps)",
                 "each turn ends with selector_select and then selector_dispatch");
    expect_case("then a byte comes for handler b, which adds a callback");
    send_byte(second[1]);
    run();
    expect_notes("what happened", "a a (sleeps) b callback (sleeps)",
                 "after the handlers, the next turn begins with the callbacks");

    expect_case("then a's descriptor gets a new handler, w, and is watched for writing");
    send_byte(first[1]);
    const char *cause = "it must return the result of the selector's call, errors too";
    CHECK_CALL(ioloop_set_handler(loop, first[0], write_once, TEXT("w")), cause);
    CHECK_CALL(ioloop_update_handler(loop, first[0], IOLOOP_WRITE), cause);
    run();
    expect_notes("what happened", "a a (sleeps) b callback (sleeps) w (sleeps)",
                 "set and update go to selector_set_handler and selector_modify");
    expect_case("a descriptor is added twice, or is changed after it was removed");
    expect_error("ioloop_add_handler",
                 ioloop_add_handler(loop, second[0], IOLOOP_READ, read_one, NULL), EEXIST, cause);
    expect_error("ioloop_update_handler", ioloop_update_handler(loop, first[0], 0), ENOENT, cause);
    expect_error("ioloop_set_handler", ioloop_set_handler(loop, first[0], read_one, NULL), ENOENT,
                 cause);
    expect_error("ioloop_remove_handler", ioloop_remove_handler(loop, first[0]), ENOENT, cause);
    close_pair(first);
    CHECK_CALL(ioloop_remove_handler(loop, second[0]), cause);
    close_pair(second);
    close_world();
}

static void add_next(void *text) {
    note_text(text);
    add(note_and_stop, "stop");
}

void sleeping(void) {
    open_world();
    expect_case("there is no work at all");
    run();
    expect_notes("what happened", "(sleeps)", "with nothing to do, wait for SELECTOR_FOREVER");
    expect_case("then callback a adds one that stops the loop");
    add(add_next, "a");
    run();
    expect_that(occurrences(notes(), "stop") == 1, "the second callback to run with no sleep",
                "that the loop slept", "if a callback is in the queue, wait for 0 ns");
    expect_notes("what happened", "(sleeps) a stop", "do not sleep once `stopping` is set");
    expect_number("the number of waits with a time limit", world.sleeps, 0,
                  "wait for 0 ns or for SELECTOR_FOREVER, and nothing in between");
    close_world();
}

static void add_itself(void *text) {
    note_text(text);
    if (occurrences(notes(), text) < 6)
        add(add_itself, text);
}

static void stop_at_third(int fd, unsigned events, void *text) {
    (void)events;
    note_text(text);
    if (occurrences(notes(), text) == 3) {
        ioloop_remove_handler(loop, fd);
        ioloop_stop(loop);
    }
}

void fairness(void) {
    open_world();
    open_pair(first);
    expect_case("callback c adds itself again, and handler h is always ready");
    send_byte(first[1]);
    add_reader(first[0], stop_at_third, "h");
    add(add_itself, "c");
    run();
    expect_notes(
        "what ran", "c h c h c h",
        "every turn runs callbacks, and then waits and dispatches, even if more are queued");
    close_pair(first);
    close_world();
}

void failed_wait(void) {
    open_world();
    expect_case("selector_select fails while a callback is queued");
    add(add_next, "a");
    world.wait_error = ENOMEM;
    expect_error("ioloop_start", ioloop_start(loop), ENOMEM,
                 "if selector_select returns -1, so does run_until_stopped");
    run();
    expect_notes("what had run after a second start", "a stop", "work that is left must be kept");
    close_world();
}
