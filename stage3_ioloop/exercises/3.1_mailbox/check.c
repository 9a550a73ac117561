/* Most parts pause one side, the loop's thread or a poster, and let the other side run there. The
 * pause ends when the other side has finished, or is waiting for a lock that the first one holds.
 */
#include "mailbox.h"

#include "fake_time.h"
#include "loop_state.h"
#include "part.h"

#include <limits.h>
#include <stdatomic.h>

enum { ANYWHERE = -1, IN_DELIVERY = -2 }; /* besides the places of watched.h */

static pthread_t loop_thread, poster;
static int descriptors;
static bool is_posting; /* on the loop's thread */

static int letters[1000]; /* those delivered */
static size_t delivered;
static void (*on_delivery)(int letter);

/* ---- Pausing ---- */

static struct pause {
    bool is_of_poster;
    int place, nth; /* it comes the nth time that its side is at that place */
} planned;
static int paused_at;
static atomic_bool has_paused, may_go_on;

/* The time limit is for an answer with a kind of lock that watched.h cannot see. */
static void await_other_side(void) {
    static double patience = 1;
    for (double until = seconds_now() + scaled(patience); !may_go_on; usleep(200)) {
        if (seconds_now() > until) {
            patience = 0.05;
            return;
        }
    }
}

static void *post_second(void *arg) {
    mailbox_post(2);
    may_go_on = true;
    return arg;
}

static void start_poster(void) {
    must(pthread_create(&poster, NULL, post_second, NULL) == 0, "pthread_create");
}

static void reach(int place) {
    bool is_poster = !pthread_equal(pthread_self(), loop_thread);
    if (place == WATCHED_BLOCKED) {
        may_go_on = true;
    } else if (is_poster == planned.is_of_poster &&
               (planned.place == ANYWHERE || planned.place == place) && --planned.nth == 0) {
        paused_at = place;
        has_paused = true;
        if (!is_poster)
            start_poster();
        await_other_side();
    }
}

static void watch(enum watched_place place) {
    reach((int)place);
}

/* ---- Posting and delivering ---- */

static void deliver(int letter) {
    expect_true(pthread_equal(pthread_self(), loop_thread) && !is_posting,
                "each letter to be delivered by the loop", "mailbox_post calls deliver itself");
    expect_true(delivered < COUNT_OF(letters), "each letter to be delivered once",
                "letters stay in the queue after they are taken");
    letters[delivered++] = letter;
    if (on_delivery)
        on_delivery(letter);
}

static void post(int letter) {
    is_posting = true;
    mailbox_post(letter);
    is_posting = false;
}

static void begin(void (*deliver_letter)(int letter)) {
    loop_thread = pthread_self();
    delivered = 0;
    open_loop_at_zero();
    descriptors = count_open_descriptors();
    expect_number("mailbox_open", mailbox_open(loop, deliver_letter), 0, NULL);
}

static void run_loop(void) {
    run_until_idle("the mailbox has set a timeout");
}

static void end(void) {
    mailbox_close();
    expect_no_new_descriptors(descriptors);
    expect_no_stale_handler();
    close_loop();
}

static const char *as_text(const int *numbers, size_t count) {
    const char *text = "";
    for (size_t i = 0; i < count; i++)
        text = format("%s%s%d", text, i > 0 ? " " : "", numbers[i]);
    return text;
}

/* Letter 2 is posted by another thread. Returns whether the pause was reached. */
static bool try_pause(struct pause pause, bool has_first_letter) {
    begin(deliver);
    if (has_first_letter)
        post(1);
    planned = pause;
    has_paused = may_go_on = false;
    watched_set_watcher(watch);
    if (pause.is_of_poster)
        start_poster();
    while (pause.is_of_poster && !has_paused && !may_go_on)
        usleep(200);
    run_loop();
    may_go_on = true;
    bool has_poster = pause.is_of_poster || has_paused;
    if (has_poster)
        pthread_join(poster, NULL);
    watched_set_watcher(NULL);
    on_delivery = NULL;
    if (!has_poster)
        post(2);

    if (has_paused)
        expect_case("letter 2 is posted with %s paused %s",
                    pause.is_of_poster ? "its own thread" : "the loop's thread",
                    paused_at == IN_DELIVERY ? "in a delivery"
                                             : watched_place_name((enum watched_place)paused_at));
    run_loop();
    size_t on_time = delivered;
    post(3); /* this tells a letter that is late from one that is gone */
    run_loop();
    expect_text("the letters delivered, once letter 3 was posted too,", as_text(letters, delivered),
                has_first_letter ? "1 2 3" : "2 3",
                delivered == on_time
                    ? "a post wrote no byte, as if an earlier one were still in the pipe, but that "
                      "one was read after the queue was taken"
                    : "the queue, or a flag, is changed in two steps that are not under one lock");
    expect_text("the letters delivered a day after letter 2", as_text(letters, on_time),
                has_first_letter ? "1 2" : "2",
                pause.is_of_poster ? "the byte woke the loop before letter 2 was in the queue"
                                   : "letter 2 came after the queue was taken, and its byte was "
                                     "thrown away or never written");
    end();
    return has_paused;
}

/* ---- The parts ---- */

static void calm(void) {
    int sent[LETTERS_MAX] = {1, 0, -1, 1, 1, 256, INT_MAX, INT_MIN};
    for (int i = 8; i < LETTERS_MAX; i++)
        sent[i] = 1000 + i;
    static const size_t counts[] = {2, 1, LETTERS_MAX, 0, 40, 40, LETTERS_MAX};
    for (int opening = 1; opening <= 2; opening++) {
        begin(deliver);
        for (size_t round = 0; round < COUNT_OF(counts); round++) {
            expect_case("%zu letters wait, in opening %d", counts[round], opening);
            delivered = 0;
            for (size_t i = 0; i < counts[round]; i++)
                post(sent[i]);
            run_loop();
            expect_text("the letters delivered", as_text(letters, delivered),
                        as_text(sent, counts[round]),
                        "the queue must keep up to LETTERS_MAX ints of any value, in order");
        }
        end();
    }
}

static void failures(void) {
    begin(deliver);
    mailbox_close();
    int ends[2]; /* these take the old pipe's numbers, so that calls on those do not fail */
    open_pair(ends);
    for (int nth = 1;; nth++) {
        expect_case("of the calls to pipe and ioloop_add_handler, number %d fails", nth);
        unkind_refuse(UNKIND_PIPE | UNKIND_HANDLER, nth);
        int result = mailbox_open(loop, deliver);
        if (!unkind_has_refused())
            break;
        expect_number("mailbox_open", result, -1, "the call's result is ignored");
    }
    mailbox_close();
    close_pair(ends);
    close_loop();
}

static void pause_in_delivery(int letter) {
    (void)letter;
    reach(IN_DELIVERY);
}

static void post_two_more(int letter) {
    for (int next = 2 * letter; next <= 2 * letter + 1 && next <= 100; next++)
        post(next);
}

static void in_delivery(void) {
    on_delivery = pause_in_delivery;
    try_pause((struct pause){.place = IN_DELIVERY, .nth = 1}, true);

    expect_case("the delivery of letter n posts 2n and 2n + 1, up to 100");
    on_delivery = post_two_more;
    begin(deliver);
    post(1);
    run_loop();
    for (size_t i = 0; i < delivered; i++)
        expect_number("the next letter", letters[i], (long)i + 1,
                      "a new letter is written over one that is still to be delivered");
    expect_number("the letters delivered", (long)delivered, 100,
                  "a letter that deliver posts is dropped, or does not wake the loop");
    end();
}

static void before_read(void) {
    expect_true(try_pause((struct pause){.place = WATCHED_BEFORE_READ, .nth = 1}, true),
                "the pipe to be emptied with read", "the loop is woken in some other way");
}

static void after_write(void) {
    expect_true(try_pause((struct pause){true, WATCHED_AFTER_WRITE, 1}, false),
                "a letter for an empty mailbox to cause a write",
                "the loop is woken in some other way");
}

static void any_moment(void) {
    for (int nth = 1; try_pause((struct pause){false, ANYWHERE, nth}, true);)
        nth++;
    for (int nth = 1; try_pause((struct pause){true, ANYWHERE, nth}, false);)
        nth++;
    for (int nth = 1; try_pause((struct pause){true, ANYWHERE, nth}, true);)
        nth++;
}

/* In a crowd, a letter is its number times POSTERS, plus its poster's number. */
enum { POSTERS = 4, WAITING_EACH = LETTERS_MAX / POSTERS - 1, LAST_LETTER = -1 };

static struct poster {
    pthread_t thread;
    int sent;
    atomic_int received;
} posters[POSTERS];

#define RACE "two threads use the queue at once: every use of it needs the lock"

static void receive(int letter) {
    if (letter < 0)
        return;
    expect_number("the number of a poster's next letter", letter / POSTERS,
                  posters[letter % POSTERS].received++, RACE);
}

static void *post_many(void *arg) {
    struct poster *me = arg;
    for (double until = seconds_now() + 0.2; seconds_now() < until;) {
        while (me->sent - me->received < WAITING_EACH && seconds_now() < until)
            mailbox_post(me->sent++ * POSTERS + (int)(me - posters));
        usleep(20);
    }
    return NULL;
}

static void *run_posters(void *arg) {
    for (struct poster *each = posters; each < posters + POSTERS; each++)
        must(pthread_create(&each->thread, NULL, post_many, each) == 0, "pthread_create");
    for (struct poster *each = posters; each < posters + POSTERS; each++)
        pthread_join(each->thread, NULL);
    ioloop_stop(loop);
    return arg;
}

/* The last letter makes up for any lost wake-up, since the other parts look for those. */
static void crowd(void) {
    begin(receive);
    must(pthread_create(&poster, NULL, run_posters, NULL) == 0, "pthread_create");
    run();
    pthread_join(poster, NULL);
    post(LAST_LETTER);
    run_loop();
    for (struct poster *each = posters; each < posters + POSTERS; each++)
        expect_number("the letters delivered from one poster", each->received, each->sent, RACE);
    end();
}

#define STUCK "a lock is not released, or a read waits on an empty pipe"

const struct part parts[] = {
    {"calm", calm, 0, "letters are delivered in order, and closing leaves nothing", STUCK},
    {"failures", failures, 0, "mailbox_open reports a failure", STUCK},
    {"in-delivery", in_delivery, 3, "a letter may be posted during a delivery",
     "the lock is held during a delivery, so deliver cannot post"},
    {"before-read", before_read, 2, "or just before the pipe is read", STUCK},
    {"after-write", after_write, 3, "a poster may be paused just after its write", STUCK},
    {"any-moment", any_moment, 2, "either side may be paused at any of its calls", STUCK},
    {"crowd", crowd, 0, "four threads may post at once", STUCK, .crash_cause = RACE,
     .threads = true},
    {0},
};
