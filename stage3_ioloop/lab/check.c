/* The list of lab 3's parts, and those of the last step. */
#include "check.h"

#include <signal.h>
#include <unistd.h>

/* It calls the loop directly, since a failed expectation would print too. */
static void quiet(void) {
    open_world();
    int usual = dup(STDOUT_FILENO), output = temp_descriptor();
    must(usual >= 0 && dup2(output, STDOUT_FILENO) >= 0, "dup");
    ioloop_add_callback(loop, note_text, TEXT("a"));
    ioloop_remove_timeout(loop, ioloop_call_later(loop, SECOND, note_text, TEXT("b")));
    ioloop_call_later(loop, SECOND, note_and_stop, TEXT("c"));
    ioloop_start(loop);
    ioloop_close(loop);
    must(dup2(usual, STDOUT_FILENO) >= 0, "dup2");
    struct buffer printed = {0};
    file_catch_up(output, &printed);
    close(usual);
    close(output);
    expect_text("what the loop prints", buffer_text(&printed), "",
                "standard output belongs to the program: take out your printf");
    buffer_free(&printed);
    expect_notes("what ran", "a c", "the earlier steps must pass first");
}

static int ask(struct served server, const char *path) {
    int fd = net_connect(server.port);
    must(fd >= 0, "connect");
    net_send_text(fd, format("GET %s HTTP/1.1\r\nHost: h\r\nConnection: close\r\n\r\n", path));
    return fd;
}

static void expect_greeting(int fd) {
    struct buffer reply = {0};
    net_receive_all(fd, &reply);
    expect_contains("the reply", buffer_text(&reply), "Hello, world",
                    "a handler or timeout of this client was lost among the others");
    buffer_free(&reply);
    close(fd);
}

/* A recording stays open until the program ends, and Valgrind would blame the learner for that. */
static void serves(void) {
    const char *recording = valgrind_is_on() ? "" : temp_path("recording.json");
    struct served server = start_listening(
        (struct command){learner_program(), ARGS("0"),
                         ARGS("IOLOOP_TRACE=1", format("IOLOOP_RECORD=%s", recording))});
    int slow = ask(server, "/delay/50000"), clients[40];
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        clients[i] = ask(server, i % 2 ? "/delay/20" : "/");
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        expect_greeting(clients[i]);
    expect_that(!net_readable(slow, 0), "no reply yet to /delay/50000", "a reply",
                "a timeout ran early");
    process_signal(server.process, SIGTERM);
    close(net_connect(server.port)); /* without step 7, a stop may need something to end the wait */
    process_wait(server.process);
    close(slow);
    const char *cause = "make the selector in open_loop, and register the waker with it there";
    expect_contains("the trace", buffer_text(&server.process->err), "wait", cause);
    if (*recording)
        expect_contains("the recording", file_text(recording), "waker", cause);
}

#define NO_END "look at `stopping` between turns, and check that no list has a cycle"
#define BLOCKS                                                                                     \
    "an end of the waker is not non-blocking, or free_loop waits for a count that stays up"
#define FREED                                                                                      \
    "a callback's struct is used after it was freed, or a pointer to it was kept while an array "  \
    "grew"
#define NO_MEMORY "malloc and realloc can return NULL"
#define EXPLORED(number) EXPLORED_PART, .step = (number)

const struct part parts[] = {
    {"in-order", in_order, 2, "callbacks run once each, in order", NO_END, FREED, .step = 1},
    {"next-turn", next_turn, 1, "a callback's callback waits for the next turn", NO_END, FREED,
     .step = 1},
    {"early-stop", early_stop, 1, "a stop before the start counts", NO_END, .step = 1},
    {"closing", closing, 1, "closing frees the callbacks that are left", NO_END, FREED, .step = 1},
    {"no-memory", no_memory, 1, "a failed malloc loses nothing", BLOCKS, NO_MEMORY, .step = 1},

    {"handlers", handlers, 2, "handlers are added, called, changed and removed",
     "each turn must call selector_select", .step = 2},
    {"sleeping", sleeping, 2, "the loop sleeps just when it has nothing to do",
     "call selector_select even if there is no handler", .step = 2},
    {"fairness", fairness, 1, "callbacks and handlers take turns", NO_END, .step = 2},
    {"failed-wait", failed_wait, 1, "a wait that fails ends the run", NO_END, .step = 2},

    {"deadlines", deadlines, 2, "timeouts run at their deadlines, in order",
     "a list has a cycle, or a timeout stays in it after it has run", FREED, .step = 3},
    {"slow-work", slow_work, 1, "time passes while work runs", NO_END, FREED, .step = 3},
    {"uneven-time", uneven_time, 1, "waits end early, and the clock moves", NO_END, .step = 3},
    {"extremes", extremes, 1, "the largest and smallest times, and no memory", NO_END,
     "add times with clock_after, compare before you subtract, and test malloc's result",
     .step = 3},
    {"timeout-turns", timeout_turns, 1, "a timeout's timeout waits for the next turn", NO_END,
     FREED, .step = 3},

    {"removing", removing, 1, "a removed timeout does not run", NULL,
     "a handle may be 0 or old, so it cannot be a pointer or an index", .step = 4},
    {"new-handles", new_handles, 1, "a handle is never used again", EXPLORED(4)},
    {"moving", moving, 1, "a moved timeout runs at its new deadline", NULL,
     "moving must not need memory: use the same struct again", .step = 4},
    {"from-a-timeout", from_a_timeout, 1, "one timeout may remove or move another", NULL,
     "a timeout can free the next one, so keep no pointer to that across the call", .step = 4},
    {"flat-memory", flat_memory, 1, "removing a timeout gives its memory back", .step = 4},
    {"random-timeouts", random_timeouts, 1, "random changes agree with a model", NULL, FREED,
     .step = 4},

    {"shared-queue", shared_queue, 1, "threads share the queue, in any order", EXPLORED(5)},
    {"no-data-race", no_data_race, 1, "every use of the queue is under the lock", NO_END,
     "hold the lock for each use of the queue, even a look", .threads = true, .step = 5},

    {"waking", waking, 1, "another thread's callback wakes the loop", BLOCKS, .threads = true,
     .step = 6},
    {"no-lost-wake", no_lost_wake, 2, "no wake-up is lost, in any order", EXPLORED(6)},
    {"many-threads", many_threads, 1, "the same, with several threads", EXPLORED(6)},
    {"full-waker", full_waker, 1, "a full waker blocks nothing and loses nothing",
     "the waker blocks, or each add walks the whole queue", .seconds = 30, .step = 6},
    {"waker-descriptors", waker_descriptors, 1, "the waker is opened and closed with care",
     .step = 6},
    {"close-after-add", close_after_add, 1, "the loop may be closed as soon as it returns",
     EXPLORED(6)},

    {"stopped-by-thread", stopped_by_thread, 1, "a stop just before the wait ends it", BLOCKS,
     .threads = true, .step = 7},
    {"signalled", signalled, 1, "a signal handler may stop the loop at any point", EXPLORED(7)},
    {"keeps-errno", keeps_errno, 1, "ioloop_stop leaves errno alone", BLOCKS, .step = 7},
    {"no-lost-stop", no_lost_stop, 1, "no stop is lost, in any order", EXPLORED(7)},
    {"close-after-stop", close_after_stop, 1, "free_loop waits for a stop that is under way",
     EXPLORED(7)},

    {"quiet", quiet, 1, "the loop prints nothing", .step = 8},
    {"fetcher", NULL, 2, "stage 3's program passes the harness", .step = 8,
     .scenarios = "same-output slow-url-first barrier slow-lookup closed-port reset full-disk "
                  "second-address two-slow-names lookup-deadline late-answer trace unused-limit "
                  "parallel-max fetching-while-paused"},
    {"server", serves, 2, "hello_server serves many clients, with the trace on", .step = 8,
     .program = "hello_server"},
    {0},
};
