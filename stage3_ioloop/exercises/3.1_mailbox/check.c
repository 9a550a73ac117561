/* Each part makes one bad interleaving happen. A pause ends by itself after a while, because an
 * answer that holds its lock at that point keeps the other thread out, and that is right too. */
#include "mailbox.h"
#undef read
#undef write

#include "fake_time.h"
#include "part.h"

#include <pthread.h>
#include <stdatomic.h>

static _Atomic enum { NOWHERE, IN_DELIVERY, BEFORE_READ, AFTER_WRITE } pause_at;
static atomic_bool has_posted, has_written, may_go_on;
static pthread_t poster;
static bool has_poster;

static void pause_until(const atomic_bool *flag) {
    for (double until = seconds_now() + scaled(1); !*flag && seconds_now() < until;)
        usleep(200);
}

static void *post_second(void *arg) {
    mailbox_post(2);
    has_posted = true;
    return arg;
}

static void start_poster(const atomic_bool *until) {
    must(pthread_create(&poster, NULL, post_second, NULL) == 0, "pthread_create");
    has_poster = true;
    pause_until(until);
}

static bool is_pausing(unsigned place) {
    bool is_here = pause_at == place;
    if (is_here)
        pause_at = NOWHERE;
    return is_here;
}

ssize_t watched_read(int fd, void *bytes, size_t size) {
    if (is_pausing(BEFORE_READ))
        start_poster(&has_posted);
    return read(fd, bytes, size);
}

ssize_t watched_write(int fd, const void *bytes, size_t size) {
    ssize_t result = write(fd, bytes, size);
    if (is_pausing(AFTER_WRITE)) {
        has_written = true;
        pause_until(&may_go_on);
    }
    return result;
}

static void deliver(int letter) {
    note("%d", letter);
    if (letter == 7)
        mailbox_post(8);
    if (is_pausing(IN_DELIVERY))
        start_poster(&has_posted);
}

static void forbid_spinning(int64_t timeout) {
    (void)timeout;
    expect_true(fake_clock_waits() < 50, "the loop to sleep when there is no letter",
                "the pipe is never emptied, or a timeout keeps waking the loop");
}

static void begin(unsigned place) {
    open_loop_at_zero();
    fake_clock_watch_waits(forbid_spinning);
    must(mailbox_open(loop, deliver) == 0, "mailbox_open");
    mailbox_post(1);
    pause_at = place;
}

static void expect_delivered(const char *letters, const char *cause) {
    run_until(3600 * IOLOOP_SECOND);
    may_go_on = true;
    if (has_poster)
        pthread_join(poster, NULL);
    run_until(7200 * IOLOOP_SECOND);
    expect_true(pause_at == NOWHERE, "the pipe to be used, with read and write", NULL);
    expect_notes("the letters delivered an hour later", letters, cause);
    mailbox_close();
    close_loop();
}

static void calm(void) {
    begin(NOWHERE);
    mailbox_post(2);
    expect_delivered("1 2", NULL);
}

static void in_delivery(void) {
    begin(IN_DELIVERY);
    expect_delivered("1 2",
                     "letter 2 came after the queue was taken, and its byte was thrown away");
    begin(NOWHERE);
    has_poster = false;
    mailbox_post(7); /* whose delivery posts 8 */
    expect_delivered("1 2 1 7 8", NULL);
}

static void before_read(void) {
    begin(BEFORE_READ);
    expect_delivered("1 2", "letter 2 came just before the read, and the queue was taken earlier");
}

static void after_write(void) {
    begin(AFTER_WRITE);
    start_poster(&has_written);
    expect_delivered("1 2", "the byte woke the loop before letter 2 was in the queue");
}

#define CAUSE "the lock is held during a delivery, or is not released"

const struct part parts[] = {
    {"calm", calm, 0, "letters are delivered in order", CAUSE},
    {"in-delivery", in_delivery, 4, "so is one that is posted during a delivery", CAUSE},
    {"before-read", before_read, 3, "and one posted just before the pipe is read", CAUSE},
    {"after-write", after_write, 3, "and one whose poster is paused just after its write", CAUSE},
    {0},
};
