/* The last two parts try every order of the threads. docs/explorer.md says how. */
#include "mailbox.h"

#include "explorer.h"
#include "fake_time.h"
#include "loop_state.h"
#include "part.h"

#include <limits.h>

static pthread_t loop_thread;
static int descriptors;
static bool is_posting; /* on the loop's thread */

static int letters[1000]; /* those delivered */
static size_t delivered;
static void (*on_delivery)(int letter);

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

static void begin(void (*action)(int letter)) {
    on_delivery = action;
    loop_thread = pthread_self();
    delivered = 0;
    open_loop_at_zero();
    descriptors = count_open_descriptors();
    expect_number("mailbox_open", mailbox_open(loop, deliver), 0, NULL);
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

static void calm(void) {
    int sent[LETTERS_MAX] = {1, 0, -1, 1, 1, 256, INT_MAX, INT_MIN};
    for (int i = 8; i < LETTERS_MAX; i++)
        sent[i] = 1000 + i;
    static const size_t counts[] = {2, 1, LETTERS_MAX, 0, 40, 40, LETTERS_MAX};
    for (int opening = 1; opening <= 2; opening++) {
        begin(NULL);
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
    begin(NULL);
    mailbox_close();
    int ends[2]; /* these take the old pipe's numbers, so that calls on those do not fail */
    open_pair(ends);
    for (int nth = 1;; nth++) {
        expect_case("of the calls to pipe and ioloop_add_handler, number %d fails", nth);
        fault_inject("pipe add_handler", nth, EMFILE);
        int result = mailbox_open(loop, deliver);
        if (!fault_clear())
            break;
        expect_number("mailbox_open", result, -1, "the call's result is ignored");
    }
    mailbox_close();
    close_pair(ends);
    close_loop();
}

static void post_two_more(int letter) {
    for (int next = 2 * letter; next <= 2 * letter + 1 && next <= 100; next++)
        post(next);
}

static void in_delivery(void) {
    expect_case("the delivery of letter n posts 2n and 2n + 1, up to 100");
    begin(post_two_more);
    post(1);
    run_loop();
    for (size_t i = 0; i < delivered; i++)
        expect_number("the next letter", letters[i], (long)i + 1,
                      "a new letter is written over one that is still to be delivered");
    expect_number("the letters delivered", (long)delivered, 100,
                  "a letter that deliver posts is dropped, or its byte was thrown away");
    end();
}

/* ---- Other threads ---- */

#define RACE "two threads use the queue at once: every use of it needs the lock"

/* A letter is its number times POSTERS, plus its poster's number. */
enum { POSTERS = 4 };

/* A script has a p for each post, and a w for each wait for a delivery. */
static struct poster {
    const char *script;
    int received, unseen; /* `unseen` is a semaphore */
} posters[POSTERS];
static size_t letter_count;

static void *follow_script(void *arg) {
    struct poster *poster = arg;
    int sent = 0;
    for (const char *next = poster->script; *next; next++) {
        if (*next == 'p')
            mailbox_post(sent++ * POSTERS + (int)(poster - posters));
        else
            explore_wait(&poster->unseen);
    }
    return NULL;
}

static void expect_next(int letter) {
    expect_number("the number of a poster's next letter", letter / POSTERS,
                  posters[(unsigned)letter % POSTERS].received++, RACE);
}

static void crowd(void) {
    pthread_t threads[POSTERS];
    begin(expect_next);
    for (int i = 0; i < POSTERS; i++) {
        posters[i].script = "pppppppppp";
        must(pthread_create(&threads[i], NULL, follow_script, &posters[i]) == 0, "pthread_create");
    }
    for (int i = 0; i < POSTERS; i++)
        pthread_join(threads[i], NULL);
    run_loop();
    expect_number("the letters delivered", (long)delivered, 10L * POSTERS, RACE);
    end();
}

static void receive_in_scene(int letter) {
    explore_say("a letter is delivered");
    expect_next(letter);
    explore_post(&posters[(unsigned)letter % POSTERS].unseen);
    if (delivered == letter_count)
        ioloop_stop(loop);
}

static void play_scripts(void) {
    begin(receive_in_scene);
    explore_library_waits();
    for (struct poster *each = posters; each->script; each++) {
        letter_count += (size_t)occurrences(each->script, "p");
        explore_thread("a poster", follow_script, each);
    }
    run();
    explore_join();
    mailbox_close();
    close_loop();
}

static void explore_scripts(const char *about, const char *first, const char *second,
                            const char *cause) {
    posters[0].script = first;
    posters[1].script = second;
    explore((struct scene){about, play_scripts, second ? 2 : 3, "a letter has not been delivered",
                           cause});
}

static void one_letter(void) {
    explore_scripts("a thread posts one letter", "p", NULL,
                    "the byte woke the loop before the letter was in the queue");
}

static void any_order(void) {
    const char *cause = "a letter came after the queue was taken, and its byte was thrown away, or "
                        "was written too early or not at all";
    explore_scripts("a thread posts two letters, and later a third", "ppwwp", NULL, cause);
    explore_scripts("two threads post letters", "pwp", "p", cause);
}

#define STUCK "a lock is not released, or a read waits on an empty pipe"

const struct part parts[] = {
    {"calm", calm, 0, "letters are delivered in order, and closing leaves nothing", STUCK},
    {"failures", failures, 0, "mailbox_open reports a failure", STUCK},
    {"crowd", crowd, 0, "four threads may post at once", STUCK, RACE, .threads = true},
    {"in-delivery", in_delivery, 3, "a letter may be posted during a delivery",
     "the lock is held during a delivery, so deliver cannot post"},
    {"one-letter", one_letter, 3, "one letter arrives, in any order of the threads", EXPLORED_PART},
    {"any-order", any_order, 4, "and so do several", EXPLORED_PART},
    {0},
};
