/* Steps 5 to 7: other threads, and signals. */
#include "check.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum { MORE_THAN_A_PIPE_HOLDS = 70000 };

static pthread_t start_thread(void *(*function)(void *), void *arg) {
    pthread_t thread;
    must(pthread_create(&thread, NULL, function, arg) == 0, "pthread_create");
    return thread;
}

/* Gives another thread the time to go wrong. No right answer depends on how long it is. */
static void pause_briefly(void) {
    nanosleep(&(struct timespec){.tv_nsec = 30 * MILLISECOND}, NULL);
}

/* ---- Step 5 ---- */

enum { THREADS = 3, EACH = 500 };
static atomic_long adds_begun, adds_ended;
static long ran, next_of[THREADS];
static char tickets[THREADS * EACH];
static pthread_t loop_thread;

/* A real sleep. If no thread is adding, and a callback is owed, the waker must be ready by now. */
static int sleep_until_woken(struct selector *selector) {
    for (;;) {
        long ended = adds_ended;
        bool is_owed = ended == adds_begun && ended > ran;
        int ready = fake_clock_real_wait(selector, MILLISECOND);
        if (ready != 0)
            return ready;
        if (is_owed)
            expect_failed("every callback to run", "the loop asleep, and one that has not run",
                          "hold the lock for each use of the queue, and write the byte after "
                          "adding to it");
    }
}

static void take_ticket(void *ticket) {
    long number = (char *)ticket - tickets;
    expect_true(pthread_equal(pthread_self(), loop_thread), "callbacks to run on the loop's thread",
                "ioloop_add_callback only queues the call");
    expect_number("the number of a thread's next callback", number % EACH, next_of[number / EACH]++,
                  "one was lost or repeated: hold the lock for each use of the queue");
    if (++ran == (long)sizeof tickets)
        ioloop_stop(loop);
}

static void *add_tickets(void *first) {
    for (int i = 0; i < EACH; i++) {
        this_thread.after_write = i == EACH - 1 ? pause_briefly : NULL;
        atomic_fetch_add_explicit(&adds_begun, 1, memory_order_relaxed);
        add(take_ticket, (char *)first + i);
        atomic_fetch_add_explicit(&adds_ended, 1, memory_order_release);
        if (i % 100 == 0)
            sched_yield();
    }
    return NULL;
}

static void run_with_threads(void) {
    expect_case("%d threads add %d callbacks each", THREADS, EACH);
    world.sleep = sleep_until_woken;
    loop_thread = pthread_self();
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        threads[i] = start_thread(add_tickets, &tickets[i * EACH]);
    run();
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    expect_number("the number of callbacks that ran", ran, sizeof tickets, "the run ended early");
    close_world();
}

/* Its descriptor is always ready, so it keeps the loop awake and puts nothing in the queue. */
static void await_tickets(int fd, unsigned events, void *arg) {
    (void)fd;
    (void)events;
    (void)arg;
    static int turns_since_last;
    if (adds_ended == (long)sizeof tickets && ++turns_since_last > 2)
        expect_failed("every callback to run", "that some were lost",
                      "hold the lock for each use of the queue");
    sched_yield();
}

void shared_queue(void) {
    int ends[2];
    open_pair(ends);
    send_byte(ends[1]);
    open_world();
    add_reader(ends[0], await_tickets, NULL);
    run_with_threads();
    close_pair(ends);
}

/* ---- Step 6 ---- */

static pthread_t adder;
static bool has_adder;

static void *add_one(void *text) {
    add(note_text, text);
    return NULL;
}

/* It is joined only at the next wait, since the loop may be holding its lock now. */
static void start_adder(void) {
    adder = start_thread(add_one, TEXT("added"));
    has_adder = true;
    pause_briefly();
}

static void join_adder(void) {
    if (has_adder)
        pthread_join(adder, NULL);
    has_adder = false;
}

static void add_from_a_thread(void) {
    pthread_join(start_thread(add_one, TEXT("added")), NULL);
}

void waking(void) {
    open_world();
    expect_case("a thread adds a callback after the loop has worked out how long to wait");
    world.once_before_wait = add_from_a_thread;
    run();
    expect_notes("what happened", "added (sleeps)",
                 "write a byte to the waker, and have the selector watch its other end");
    expect_case("the same again, while the loop is about to wait for a timeout, t, at 5 s");
    world.once_before_wait = add_from_a_thread;
    add_at(5 * SECOND, note_text, "t");
    run();
    expect_notes("what happened", "added (sleeps) added t (sleeps)",
                 "the waker must work every time, and not only the first");
    close_world();
}

void while_draining(void) {
    for (int is_after = 0; is_after < 2; is_after++) {
        open_world();
        expect_case("a thread adds a callback just %s the loop reads the waker, and one later",
                    is_after ? "after" : "before");
        int before = occurrences(notes(), "added");
        void (**hook)(void) = is_after ? &world.once_after_read : &world.once_before_read;
        *hook = start_adder;
        world.once_before_wait = add_from_a_thread;
        world.before_each_wait = join_adder;
        run();
        join_adder();
        world.once_before_wait = add_from_a_thread;
        int expected = *hook ? 2 : 3; /* the loop may read with a call that is not watched */
        *hook = NULL;
        run();
        expect_number("the number of callbacks that ran", occurrences(notes(), "added") - before,
                      expected, "the loop believes that a byte is in the waker, and it is not");
        close_world();
    }
}

void many_threads(void) {
    open_world();
    run_with_threads();
}

static void count(void *arg) {
    (void)arg;
    ran++;
}

static void *flood(void *arg) {
    for (int i = 0; i < MORE_THAN_A_PIPE_HOLDS; i++)
        add(count, arg);
    return NULL;
}

static void wait_for_flood(void *arg) {
    pthread_join(start_thread(flood, arg), NULL);
}

void full_waker(void) {
    open_world();
    expect_case("a thread adds 70,000 callbacks while one runs; a write to a full pipe may fail");
    add(wait_for_flood, NULL);
    run();
    expect_number("the number that ran", ran, MORE_THAN_A_PIPE_HOLDS,
                  "a full waker is no reason to drop a callback");
    close_world();
}

void waker_descriptors(void) {
    bool was_open[200];
    int lowest_free = -1, before = count_open_descriptors();
    for (int fd = (int)COUNT_OF(was_open) - 1; fd >= 0; fd--) {
        was_open[fd] = fcntl(fd, F_GETFD) >= 0;
        lowest_free = was_open[fd] ? lowest_free : fd;
    }
    struct rlimit usual;
    must(getrlimit(RLIMIT_NOFILE, &usual) == 0, "getrlimit");
    for (int spare = 0; spare < 3; spare++) {
        expect_case("only %d more descriptors can be opened", spare);
        struct rlimit low = {(rlim_t)lowest_free + (rlim_t)spare, usual.rlim_max};
        must(setrlimit(RLIMIT_NOFILE, &low) == 0, "setrlimit");
        struct ioloop *made = ioloop_instance();
        int error = errno;
        must(setrlimit(RLIMIT_NOFILE, &usual) == 0, "setrlimit");
        errno = error;
        if (!made || spare == 0)
            expect_error("ioloop_instance", made ? 0 : -1, EMFILE,
                         "if the waker cannot be made, open_loop fails");
        ioloop_close(made);
        expect_number("the number of open descriptors", count_open_descriptors(), before,
                      "close just what was opened; a field that is still 0 is standard input");
    }
    expect_case("a loop is open");
    open_world();
    for (int fd = 0; fd < (int)COUNT_OF(was_open); fd++)
        expect_true(was_open[fd] || fcntl(fd, F_GETFD) != 0, "its descriptors to be close-on-exec",
                    "call ioloop_prepare_fd on both ends of the waker");
    world.once_before_wait = add_from_a_thread;
    run();
    expect_notes("what happened when a thread added a callback", "added (sleeps)",
                 "a loop that failed to open has left something behind");
    close_world();
}

/* The loop is kept busy, so it sees what the slow thread did before that thread has woken it. */
static void stay_busy(void *arg) {
    sched_yield();
    add(stay_busy, arg);
}

static void stop_loop(void *running) {
    ioloop_stop(running);
}

static void *add_slowly(void *arg) {
    this_thread.before_write = pause_briefly;
    add(stop_loop, arg);
    return NULL;
}

static void close_behind(void *(*slow_thread)(void *)) {
    open_world();
    world.sleep = sleep_until_woken;
    add(stay_busy, NULL);
    pthread_t thread = start_thread(slow_thread, loop);
    run();
    ioloop_close(loop);
    pthread_join(thread, NULL);
    loop = NULL;
    close_world();
}

void close_after_add(void) {
    expect_case("a slow thread's callback stops the loop, which is closed at once");
    close_behind(add_slowly);
}

/* ---- Step 7 ---- */

static void on_signal(int number) {
    (void)number;
    this_thread.is_in_signal_handler = true;
    ioloop_stop(loop);
    this_thread.is_in_signal_handler = false;
}

static void send_signal(void) {
    raise(SIGUSR1);
}

void signalled(void) {
    open_world();
    must(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL) == 0, "sigaction");
    expect_case("a signal handler calls ioloop_stop just before the wait, in each of two runs");
    for (int i = 0; i < 2; i++) {
        world.once_before_wait = send_signal;
        run();
        expect_true(!world.once_before_wait, "the loop to run as far as its wait",
                    "clear `stopping` when a run ends");
        if (*notes())
            expect_failed("ioloop_start to return", "a wait with no end",
                          "the loop had already looked at `stopping`, so ioloop_stop must wake it");
    }
    close_world();
}

void keeps_errno(void) {
    open_world();
    expect_case("ioloop_stop is called until the waker is full");
    for (int i = 0; i < MORE_THAN_A_PIPE_HOLDS; i++) {
        errno = EDOM;
        ioloop_stop(loop);
        expect_true(errno == EDOM, "ioloop_stop to leave errno alone",
                    "a write that fails sets errno: save it first, and put it back");
    }
    expect_true(ioloop_stopping(loop), "ioloop_stopping to be true", "set `stopping`");
    close_world();
}

static atomic_bool stop_has_returned;

static void *stop_then_pause(void *running) {
    this_thread.after_write = pause_briefly;
    ioloop_stop(running);
    stop_has_returned = true;
    return NULL;
}

static pthread_t stopper;
static bool has_stopper;

static int sleep_until_stopped(struct selector *selector) {
    if (!has_stopper)
        stopper = start_thread(stop_then_pause, loop);
    has_stopper = true;
    for (;;) {
        bool has_returned = stop_has_returned;
        int ready = fake_clock_real_wait(selector, MILLISECOND);
        if (ready != 0)
            return ready;
        if (has_returned)
            expect_failed("ioloop_start to return", "the loop still asleep after ioloop_stop",
                          "set `stopping` first, and write the byte second");
    }
}

void stopped_by_thread(void) {
    open_world();
    expect_case("a thread calls ioloop_stop while the loop sleeps");
    world.sleep = sleep_until_stopped;
    run();
    expect_true(has_stopper, "the idle loop to sleep",
                "with nothing to do, wait for SELECTOR_FOREVER");
    pthread_join(stopper, NULL);
    close_world();
}

static void *stop_slowly(void *running) {
    this_thread.before_write = pause_briefly;
    ioloop_stop(running);
    return NULL;
}

void close_after_stop(void) {
    expect_case("a slow thread stops the loop, which is closed at once");
    close_behind(stop_slowly);
}
