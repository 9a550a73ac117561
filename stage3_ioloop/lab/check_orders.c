/* Steps 5 to 7, in every order of the threads. In a scene, each thread follows a script, which has
 * a letter for each thing that the thread does:
 *
 *     a  adds a callback                      s  calls ioloop_stop
 *     n  adds one that adds another           w  waits until its callbacks have run
 *     e  adds one that stops the loop         r  waits until ioloop_start has returned
 *     m  adds many
 *
 * The loop's thread starts the loop once for each e, s and signal, and again if callbacks are left.
 */
#include "check.h"

#include <string.h>

static unsigned extras; /* any of these */
enum {
    DISTANT = 1,      /* a timeout is a day away */
    OWN_WORK = 2,     /* a callback is queued at the start, and a timeout adds another */
    NEVER_SLEEPS = 4, /* a descriptor is always ready, so no waker is needed */
    CLOSES = 8,       /* the loop is closed without waiting for the threads to end */
    NO_LOOP_YET = 16, /* each thread calls ioloop_instance */
    ONE_SIGNAL = 32,  /* its handler stops the loop */
    LATE_SIGNAL = 64, /* the same, in a first run that a callback stops */
    NEAR = 128,       /* a timeout is 1 ns away, and that is for ever in a scene */
};

enum { MANY = 70 }; /* enough to make an array grow */

static struct caller {
    const char *script;
    struct ticket {
        struct caller *caller;
        int number;
        char letter;
    } tickets[MANY];
    int added, ran, unseen; /* `unseen` is a semaphore */
} callers[3];               /* the last is the loop's own thread */

static struct caller *const own = &callers[2];
static int callbacks_left, stops_begun, runs_ended, unseen_ends, threads_left;
static bool is_last_run, is_closing;
static pthread_t loop_thread;

static void stop_loop(void) {
    int before = errno, mine = errno = 1000 + ++stops_begun;
    ioloop_stop(loop);
    expect_that(errno == mine, "ioloop_stop to leave errno alone", "another value",
                "save it in a local variable: two calls can overlap");
    errno = before;
}

static void add_ticket(struct caller *caller, char letter);

static void on_ticket(void *arg) {
    const struct ticket *ticket = arg;
    explore_say("a callback runs");
    expect_that(pthread_equal(pthread_self(), loop_thread), "callbacks to run on the loop's thread",
                "one on another thread", "ioloop_add_callback only queues the call");
    if (ticket->number != ticket->caller->ran)
        fail_step("each thread's callbacks to run once each, in order",
                  ticket->number < ticket->caller->ran ? "one that runs again"
                                                       : "one that is skipped",
                  "the queue is read and changed in two steps, which are not under one lock");
    ticket->caller->ran++;
    explore_post(&ticket->caller->unseen);
    if (ticket->letter == 'n')
        add_ticket(own, 'a');
    if ((--callbacks_left == 0 && is_last_run) || ticket->letter == 'e')
        stop_loop();
}

static void add_ticket(struct caller *caller, char letter) {
    struct ticket *ticket = &caller->tickets[caller->added];
    *ticket = (struct ticket){caller, caller->added++, letter};
    expect_number("the result of ioloop_add_callback", ioloop_add_callback(loop, on_ticket, ticket),
                  0, "it must wait for the lock, and a failed wake is no error");
}

static void get_loop(void) {
    struct ioloop *made = ioloop_instance();
    expect_that(made, "ioloop_instance to make a loop", "NULL",
                "the earlier steps must pass first");
    expect_that(!loop || loop == made, "one loop", "two", GIVEN_CODE);
    loop = made;
}

static void *follow_script(void *arg) {
    struct caller *caller = arg;
    if (extras & NO_LOOP_YET)
        get_loop();
    int seen = 0;
    for (const char *letter = caller->script; *letter; letter++) {
        if (*letter == 's') {
            stop_loop();
        } else if (*letter == 'm') {
            while (caller->added < MANY)
                add_ticket(caller, 'a');
        } else if (*letter == 'r') {
            explore_wait(&unseen_ends);
        } else if (*letter == 'w') {
            for (; seen < caller->added; seen++)
                explore_wait(&caller->unseen);
        } else {
            add_ticket(caller, *letter);
        }
    }
    threads_left--;
    return NULL;
}

/* ---- The loop's thread ---- */

static void add_own(void *unused) {
    (void)unused;
    add_ticket(own, 'a');
}

static void keep_awake(int fd, unsigned events, void *arg) {
    (void)fd, (void)events, (void)arg;
    static int idle_turns;
    if (threads_left == 0 && ++idle_turns == 4)
        fail_step("every callback to run", "that one is lost",
                  "the queue is read and changed in two steps, which are not under one lock");
    explore_yield();
}

static void run_once(void) {
    expect_number("the result of ioloop_start", ioloop_start(loop), 0, "it returns 0 after a stop");
    explore_say("ioloop_start has returned");
    expect_that(++runs_ended <= stops_begun, "the loop to run until it is stopped",
                "more returns than stops", "one stop sets `stopping` twice, or it is not cleared");
    explore_post(&unseen_ends);
}

/* The signal may be part of the callback's stop, or count for the next run. */
static void run_with_late_signal(void) {
    explore_signal(stop_loop);
    callbacks_left++;
    add_ticket(own, 'e');
    while (own->ran == 0)
        run_once();
    explore_signal(NULL);
    if (ioloop_stopping(loop))
        run_once();
    stops_begun = runs_ended;
    unseen_ends = 0;
}

static int count_letters(const char *letters) {
    int count = 0;
    for (const struct caller *caller = callers; caller < own; caller++) {
        for (const char *each = caller->script; *each; each++)
            count += strchr(letters, *each) != NULL;
    }
    return count;
}

static void start_threads(void) {
    for (int i = 0; &callers[i] < own && *callers[i].script; i++) {
        threads_left++;
        explore_thread(i == 0 ? "another thread" : "a third thread", follow_script, &callers[i]);
    }
}

static void play_scripts(void) {
    loop_thread = pthread_self();
    callbacks_left = count_letters("aen") + count_letters("n") + MANY * count_letters("m");
    if (extras & NO_LOOP_YET)
        start_threads();
    get_loop();
    if (extras & (DISTANT | NEAR))
        add_at(extras & NEAR ? 1 - START : DAY, note_text, "never");
    if (extras & OWN_WORK) {
        callbacks_left += 2;
        add_own(NULL);
        add_at(-START, add_own, NULL);
    }
    if (extras & NEVER_SLEEPS) {
        int ends[2];
        open_pair(ends);
        send_byte(ends[1]);
        add_reader(ends[0], keep_awake, NULL);
    }
    if (extras & LATE_SIGNAL)
        run_with_late_signal();
    if (!(extras & NO_LOOP_YET))
        start_threads();
    if (extras & ONE_SIGNAL) {
        explore_signal(stop_loop);
        run_once();
    }
    for (int runs = count_letters("es"); runs > 0; runs--)
        run_once();
    is_last_run = true;
    if (callbacks_left > 0)
        run_once();
    if (!(extras & CLOSES)) { /* one more turn, in which nothing old may run again */
        explore_join();
        threads_left = 1;
        add_ticket(own, 'e');
        run_once();
    }
    is_closing = true;
    explore_say("ioloop_close is called");
    ioloop_close(loop);
}

/* ---- The scenes ---- */

static const struct scene adding = {
    .owed = "a callback has not run",
    .cause_if_owed = "the last add wrote no byte, or wrote it before the callback was in the "
                     "queue; or the loop read the byte and did not look at the queue again; or a "
                     "flag that says whether to write was changed too early or too late",
    .cause_if_freed = "once the loop can take a callback, it can run it, free it and be closed. So "
                      "finish with the queue and the waker before you unlock"};

static const struct scene stopping = {
    .owed = "ioloop_start has not returned",
    .cause_if_owed = "ioloop_stop wrote no byte, or wrote it before it set `stopping`; or the loop "
                     "cleared `stopping` and did not return; or a flag says that a byte is in the "
                     "waker, and none is",
    .cause_if_freed =
        "free_loop must wait for each thread that is inside ioloop_stop. Count the "
        "thread in before it sets `stopping`, and out after its last use of the loop"};

static void fail_as_fatal(const char *expected, const char *seen, const char *cause_in_close) {
    fail_step(expected, seen,
              is_closing ? cause_in_close
                         : "a thread keeps a pointer into the queue, and uses it without the lock "
                           "or after an unlock");
}

static void play(struct scene scene, const char *about, int switches, const char *first,
                 const char *second, unsigned with) {
    callers[0].script = first;
    callers[1].script = second;
    extras = with;
    scene.about = about;
    scene.switches = switches;
    scene.run = play_scripts;
    scene.fail_if_freed = fail_as_fatal;
    explore(scene);
}

void shared_queue(void) {
    play(adding, "a thread adds three callbacks to a busy loop", 2, "aaa", "", NEVER_SLEEPS);
    play(adding, "two threads add callbacks to a busy loop", 2, "na", "a", NEVER_SLEEPS);
}

void no_lost_wake(void) {
    play(adding, "a thread adds two callbacks, and a third when those have run", 3, "aawa", "", 0);
    play(adding, "a thread adds callbacks, and a timeout is a day away", 2, "awaawa", "", DISTANT);
    play(adding, "a thread adds a callback, and a timeout is 1 ns away", 2, "a", "", NEAR);
    play(adding, "a thread adds callbacks, and so does the loop's own", 2, "nwa", "", OWN_WORK);
    play(adding, "a thread adds callbacks as the loop stops and starts again", 2, "eawa", "", 0);
}

void many_threads(void) {
    play(adding, "two threads add callbacks", 2, "awa", "a", 0);
    play(adding, "a thread adds 70 callbacks", 1, "m", "", 0);
    play(adding, "two threads ask for the loop, and one adds a callback", 2, "a", "", NO_LOOP_YET);
}

void close_after_add(void) {
    play(adding, "a thread's callback stops the loop, which is closed", 3, "a", "", CLOSES);
    play(adding, "a thread adds two callbacks, and then a close", 2, "aa", "", CLOSES | OWN_WORK);
    play(adding, "two threads add callbacks, and then a close", 2, "a", "a", CLOSES | DISTANT);
}

void signalled(void) {
    play(stopping, "a signal handler stops the loop", 1, "", "", ONE_SIGNAL);
    play(stopping, "a signal stops a loop with work", 1, "", "", ONE_SIGNAL | OWN_WORK | DISTANT);
    play(stopping, "a callback, a signal and later a thread each stop", 1, "aws", "", LATE_SIGNAL);
    play(stopping, "a signal stops the loop as a thread adds a callback", 1, "a", "", ONE_SIGNAL);
}

void no_lost_stop(void) {
    play(stopping, "a thread stops the loop, in each of two runs", 2, "srs", "", 0);
    play(stopping, "a thread adds and stops, and a timeout is a day away", 2, "as", "", DISTANT);
    play(stopping, "a thread stops the loop, and a timeout is 1 ns away", 2, "s", "", NEAR);
    play(stopping, "a thread stops the loop, and adds for the next run", 2, "awsawa", "", 0);
    play(stopping, "one thread stops the loop as another adds a callback", 2, "s", "a", 0);
}

void close_after_stop(void) {
    play(stopping, "a thread stops the loop, which is closed", 3, "s", "", CLOSES);
    play(stopping, "a stop amid work, and then a close", 2, "aws", "", CLOSES | OWN_WORK | DISTANT);
    play(stopping, "two threads each end one run, and the loop is closed", 2, "s", "rs", CLOSES);
}
