/* Finds out what is on the loop by watching its waits. */
#include "loop_state.h"

#include "fake_time.h"
#include "part.h"

#include <fcntl.h>

enum { TURNS_MAX = 100000 }; /* enough to empty a full pipe a byte at a time */

static int64_t idle_until;
static int turns;
static const char *cause;

int64_t loop_time(void) {
    return ioloop_time(ioloop_instance());
}

static void expect_long_wait(int64_t timeout) {
    if (timeout > 0 && loop_time() + timeout < idle_until)
        expect_failed("the loop to sleep, as there is nothing to do",
                      format("a timeout that wakes it after %lld ns", (long long)timeout), cause);
    if (++turns == TURNS_MAX)
        expect_failed("the loop to sleep, as there is nothing to do", "turn after turn, no sleep",
                      "a callback keeps queuing itself, or a handler leaves bytes in its pipe");
}

void run_until_idle(const char *cause_if_woken) {
    open_loop();
    idle_until = loop_time() + DAY;
    turns = 0;
    cause = cause_if_woken;
    fake_clock_watch_waits(expect_long_wait);
    run_until(idle_until);
    fake_clock_watch_waits(NULL);
    expect_that(loop_time() >= idle_until, "the loop to keep running", "a loop that stopped early",
                "ioloop_stop is called");
}

void expect_no_stale_handler(void) {
    for (int fd = 0; fd < 100; fd++) {
        if (fcntl(fd, F_GETFD) < 0 && ioloop_remove_handler(ioloop_instance(), fd) == 0)
            expect_failed("no handler to be left on the loop", "one for a closed descriptor",
                          "call ioloop_remove_handler before close");
    }
}
