/* The loop with other threads and signals. No test here sets a timeout, so nothing but the waker
 * can end a wait, and a wake-up that is lost is a hang. */
#include "on_the_loop.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>

enum { THREADS = 4, MANY = 100000 };

static pthread_t start_thread(void *(*body)(void *), void *arg) {
    pthread_t thread;
    CHECK_EQUAL(pthread_create(&thread, NULL, body, arg), 0);
    return thread;
}

static void wait_until_it_sleeps(void) {
    while (!ioloop_running(loop))
        poll(NULL, 0, 1);
    poll(NULL, 0, 20);
}

static void note_and_stop(void *text) {
    note_text(text);
    ioloop_stop(loop);
}

static void *add_late(void *text) {
    wait_until_it_sleeps();
    CHECK_EQUAL(ioloop_add_callback(loop, note_and_stop, text), 0);
    return NULL;
}

static void a_callback_from_another_thread_wakes_it_every_time(void) {
    for (int i = 0; i < 3; i++) {
        pthread_t thread = start_thread(add_late, TEXT("woken"));
        run();
        pthread_join(thread, NULL);
    }
    CHECK_TEXT(notes(), "woken woken woken");
}

static void *stop_late(void *arg) {
    wait_until_it_sleeps();
    CHECK_FAILS(ioloop_start(loop), EBUSY);
    ioloop_stop(loop);
    return arg;
}

static void so_does_a_stop(void) {
    pthread_t thread = start_thread(stop_late, NULL);
    run();
    pthread_join(thread, NULL);
    CHECK(!ioloop_running(loop));
}

/* ---- Floods ---- */

static char tickets[THREADS][MANY / THREADS]; /* only their addresses matter */
static size_t taken[THREADS], total;

static void take_ticket(void *ticket) {
    size_t thread = (size_t)((char *)ticket - (char *)tickets) / sizeof *tickets;
    CHECK(ticket == &tickets[thread][taken[thread]++]);
    if (++total == MANY)
        ioloop_stop(loop);
}

static void *add_tickets(void *row) {
    for (size_t i = 0; i < sizeof *tickets; i++)
        CHECK_EQUAL(ioloop_add_callback(loop, take_ticket, (char *)row + i), 0);
    return NULL;
}

static void flood(bool while_it_runs) {
    pthread_t threads[THREADS];
    total = 0;
    for (int i = 0; i < THREADS; i++) {
        taken[i] = 0;
        threads[i] = start_thread(add_tickets, tickets[i]);
    }
    if (while_it_runs)
        run();
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void threads_that_race_lose_nothing_and_keep_their_order(void) {
    flood(true);
    CHECK_EQUAL(total, MANY);
}

static void hold_the_loop_through_a_flood(void *arg) {
    (void)arg;
    flood(false);
}

static void nor_do_they_block_while_the_loop_is_busy(void) {
    CHECK_EQUAL(ioloop_add_callback(loop, hold_the_loop_through_a_flood, NULL), 0);
    run();
    CHECK_EQUAL(total, MANY);
}

/* Each stop writes a byte, and the pipe holds 65,536. */
static void a_full_pipe_neither_blocks_nor_changes_errno(void) {
    errno = EDOM;
    for (int i = 0; i < MANY; i++)
        ioloop_stop(loop);
    CHECK_EQUAL(errno, EDOM);
    run();
    a_callback_from_another_thread_wakes_it_every_time();
}

static void *add_at_once(void *text) {
    CHECK_EQUAL(ioloop_add_callback(loop, note_text, text), 0);
    return NULL;
}

static void add_after_another_thread(void *arg) {
    (void)arg;
    pthread_join(start_thread(add_at_once, TEXT("theirs")), NULL);
    CHECK_EQUAL(ioloop_add_callback(loop, note_and_stop, TEXT("ours")), 0);
}

static void the_loops_own_thread_does_not_jump_the_queue(void) {
    CHECK_EQUAL(ioloop_add_callback(loop, add_after_another_thread, NULL), 0);
    run();
    CHECK_TEXT(notes(), "theirs ours");
}

static void *get_instance(void *result) {
    *(struct ioloop **)result = ioloop_instance();
    return NULL;
}

static void threads_that_race_to_make_it_get_the_same_loop(void) {
    for (int round = 0; round < 20; round++) {
        close_loop();
        struct ioloop *theirs;
        pthread_t thread = start_thread(get_instance, &theirs);
        open_loop();
        pthread_join(thread, NULL);
        CHECK(theirs == loop);
    }
}

/* ---- Signals ---- */

static void stop_on_signal(int number) {
    (void)number;
    ioloop_stop(ioloop_instance());
}

static void *signal_self_late(void *arg) {
    wait_until_it_sleeps();
    raise(SIGUSR1);
    return arg;
}

/* The handler runs on another thread, so the wait is not interrupted. To the loop, that is just
 * like a signal that comes between its last look at the flag and the wait. */
static void a_signal_that_does_not_interrupt_the_wait_still_stops_it(void) {
    CHECK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = stop_on_signal}, NULL) == 0);
    pthread_t thread = start_thread(signal_self_late, NULL);
    run();
    pthread_join(thread, NULL);
    CHECK(!ioloop_stopping(loop));
}

int main(int argc, char **argv) {
    return RUN_TESTS(argc, argv, open_loop, close_loop,
                     TEST(a_callback_from_another_thread_wakes_it_every_time), TEST(so_does_a_stop),
                     TEST(threads_that_race_lose_nothing_and_keep_their_order),
                     TEST(nor_do_they_block_while_the_loop_is_busy),
                     TEST(a_full_pipe_neither_blocks_nor_changes_errno),
                     TEST(the_loops_own_thread_does_not_jump_the_queue),
                     TEST(threads_that_race_to_make_it_get_the_same_loop),
                     TEST(a_signal_that_does_not_interrupt_the_wait_still_stops_it));
}
