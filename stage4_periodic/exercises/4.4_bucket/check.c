/* On the fake clock, with an interval of 100 and a burst of 2. Requests are named by letters. */
#include "bucket.h"
#include "fake_time.h"
#include "part.h"

static struct bucket *bucket;
static bool is_taking;

static void take(const char *names);

static void served(void *name) {
    expect_true(!is_taking, "no callback inside bucket_take",
                "even with a token, go through the loop");
    expect_true(bucket, "no callback after bucket_free",
                "a queued callback cannot be called off as a timeout can");
    note_time(name);
    if (*(const char *)name == 'R')
        take("r");
}

static void take(const char *names) {
    is_taking = true;
    for (; *names; names++)
        expect_number("bucket_take", bucket_take(bucket, served, format("%c", *names)), 0, NULL);
    is_taking = false;
}

static void begin(const char *names) {
    open_loop_at_zero();
    bucket = bucket_new(loop, 100, 2);
    take(names);
}

static void expect_served(const char *events, const char *cause) {
    run_until(5000);
    expect_notes("the requests served, with an interval of 100 and a burst of 2,", events, cause);
    if (bucket)
        bucket_free(bucket);
    close_loop();
}

static void burst(void) {
    begin("ab");
    expect_served("a@0 b@0", "it starts full");
}

static void rate(void) {
    begin("aRcd"); /* R's callback asks for r */
    expect_served("a@0 R@0 c@100 d@200 r@300", "after the burst, each must wait for its token");
}

static void overflow(void) {
    begin("a");
    run_until(1050);
    take("bcde");
    expect_served("a@0 b@1050 c@1050 d@1150 e@1250",
                  "a full bucket gains nothing, not even a part");
}

static void fractions(void) {
    begin("ab");
    run_until(150);
    take("c");
    run_until(170);
    take("d");
    expect_served("a@0 b@0 c@150 d@200", "the half token that was left at 150 must be kept");
}

static void expect_long_wait(int64_t timeout) {
    expect_true(timeout == 0 || timeout > 1000, "the loop to sleep while nobody is waiting",
                "work the level out from the time, and set a timeout only for a waiter");
}

static void idle(void) {
    begin("abc");
    run_until(101);
    fake_clock_watch_waits(expect_long_wait);
    run_until(2000);
    take("defg");
    bucket_free(bucket);
    bucket = NULL;
    expect_served("a@0 b@0 c@100", "after bucket_free nobody is called, and a callback cannot be "
                                   "called off as a timeout can");
}

static void free_bucket(void *arg) {
    (void)arg;
    bucket_free(bucket);
    bucket = NULL;
}

/* Whether c is served at the very moment of the free is open. It must not be served after it. */
static void freed_when_due(void) {
    begin("abc");
    run_until(50);
    must(ioloop_add_timeout(loop, 100, free_bucket, NULL) != 0, "ioloop_add_timeout");
    run_until(200);
    close_loop();
}

static void idle_or_freed(void) {
    idle();
    freed_when_due();
}

static void long_interval(void) {
    open_loop_at_zero();
    bucket = bucket_new(loop, 10 * IOLOOP_SECOND, 1);
    take("ab");
    run_until(30 * IOLOOP_SECOND);
    expect_notes("the requests served, with an interval of 10 s,", "a@0 b@10000000000",
                 "two seconds of nanoseconds fill an int");
    bucket_free(bucket);
    close_loop();
}

#define CAUSE "a timeout or callback uses the bucket, or a waiter, after it is freed"

const struct part parts[] = {
    {"burst", burst, 0, "a burst is served at once", CAUSE},
    {"rate", rate, 3, "the rest are served in order, one in each interval", CAUSE},
    {"overflow", overflow, 2, "a long rest earns no more than a burst", CAUSE},
    {"fractions", fractions, 2, "part of a token is not lost", CAUSE},
    {"idle", idle_or_freed, 2, "an idle or freed bucket has nothing on the loop", CAUSE},
    {"long-interval", long_interval, 1, "an interval may be many seconds", CAUSE},
    {0},
};
