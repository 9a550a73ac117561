/* Fails each of the library's allocations in turn. The call must say ENOMEM and change nothing, so
 * that making it again works and everything runs exactly once. */
#include "fault.h"
#include "on_the_loop.h"
#include "periodic.h"

enum { EACH = 5 };

static int runs, refusals;

#define TRY_TWICE(succeeds)                                                                        \
    do {                                                                                           \
        if (!(succeeds)) {                                                                         \
            CHECK_EQUAL(errno, ENOMEM);                                                            \
            CHECK(succeeds);                                                                       \
            refusals++;                                                                            \
        }                                                                                          \
    } while (0)

static void count_run(void *arg) {
    (void)arg;
    runs++;
}

static void add_another(void *arg) {
    TRY_TWICE(ioloop_add_callback(loop, count_run, arg) == 0);
}

static void count_ready(int fd, unsigned events, void *arg) {
    (void)events;
    CHECK_EQUAL(ioloop_remove_handler(loop, fd), 0);
    count_run(arg);
}

static void stop_when_all_ran(void *arg) {
    if (runs >= 3 * EACH)
        stop(arg);
}

static void use_everything(void) {
    int pairs[EACH][2];
    TRY_TWICE((loop = ioloop_instance()) != NULL);
    for (int i = 0; i < EACH; i++) {
        open_pair(pairs[i]);
        TRY_TWICE(ioloop_add_handler(loop, pairs[i][0], IOLOOP_WRITE, count_ready, NULL) == 0);
        TRY_TWICE(ioloop_call_later(loop, 0, count_run, NULL) != 0);
        TRY_TWICE(ioloop_add_callback(loop, add_another, NULL) == 0);
    }
    struct periodic *periodic;
    TRY_TWICE((periodic = periodic_new(loop, 1, stop_when_all_ran, NULL)) != NULL);
    TRY_TWICE(periodic_start(periodic) == 0);
    run();
    periodic_free(periodic);
    close_loop();
    for (int i = 0; i < EACH; i++)
        close_pair(pairs[i]);
}

static void a_call_that_finds_no_memory_can_be_made_again(void) {
    long n = 0;
    do {
        n++;
        expect_case("allocation %ld fails", n);
        fault_inject("malloc", n, ENOMEM);
        runs = refusals = 0;
        use_everything();
        CHECK_EQUAL(runs, 3 * EACH);
        CHECK_EQUAL(refusals, fault_clear());
    } while (refusals > 0);
    CHECK(n > EACH);
}

static void stop_at_the_tenth(void *arg) {
    if (++runs == 10)
        stop(arg);
}

static void a_periodic_that_has_started_needs_no_more(void) {
    open_loop();
    struct periodic *periodic = periodic_new(loop, 1, stop_at_the_tenth, NULL);
    CHECK(periodic && periodic_start(periodic) == 0);
    runs = 0;
    fault_inject("malloc", FAULT_EVERY_CALL, ENOMEM);
    run();
    fault_clear();
    CHECK_EQUAL(runs, 10);
    periodic_free(periodic);
    close_loop();
}

int main(int argc, char **argv) {
    return RUN_TESTS(argc, argv, NULL, NULL, TEST(a_call_that_finds_no_memory_can_be_made_again),
                     TEST(a_periodic_that_has_started_needs_no_more));
}
