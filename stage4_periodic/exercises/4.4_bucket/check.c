/* On the fake clock. In the first parts, the interval is 100 and the burst is 2, and requests are
 * named by letters. */
#include "bucket.h"

#include "fake_time.h"
#include "loop_state.h"
#include "part.h"

#include <limits.h>

static bool is_taking;

static void ask(struct bucket *which, ioloop_callback *callback, void *arg) {
    is_taking = true;
    expect_number("bucket_take", bucket_take(which, callback, arg), 0,
                  "the queue of waiters has a fixed size");
    is_taking = false;
}

static void expect_from_loop(void) {
    expect_that(!is_taking, "no callback inside bucket_take",
                "a callback before bucket_take returned", "even with a token, go through the loop");
}

/* ---- One bucket, and a list of the times ---- */

static struct bucket *bucket;

static void ask_for(const char *names);

static void served(void *name) {
    expect_from_loop();
    expect_that(bucket, "no callback after bucket_free", "a callback after the free",
                "a queued callback cannot be called off as a timeout can");
    note_time(name);
    if (*(const char *)name == 'R')
        ask_for("r");
    if (*(const char *)name == 'S')
        fake_clock_advance(130);
}

static void ask_for(const char *names) {
    for (; *names; names++)
        ask(bucket, served, format("%c", *names));
}

static void begin(const char *names) {
    open_loop_at_zero();
    bucket = bucket_new(loop, 100, 2);
    expect_that(bucket, "bucket_new to succeed", "NULL", NULL);
    ask_for(names);
}

static void free_bucket(void *unused) {
    (void)unused;
    bucket_free(bucket);
    bucket = NULL;
    stub_expect_no_stale_timeout();
}

static void end(void) {
    free_bucket(NULL);
    run_until(loop_time() + DAY);
    close_loop();
}

static void expect_served(const char *events, const char *cause) {
    run_until(5000);
    expect_notes("the requests served, with an interval of 100 and a burst of 2,", events, cause);
    end();
}

static void burst(void) {
    begin("ab");
    expect_served("a@0 b@0", "it starts full");
}

/* Fails the nth call in bucket_take that needs memory. Returns false if there is no such call. */
static bool ask_and_fail(int nth, ioloop_callback *callback, void *arg) {
    fault_inject(FAULT_ALLOCATIONS, nth, ENOMEM);
    int result = bucket_take(bucket, callback, arg);
    if (!fault_clear())
        return false;
    expect_number("bucket_take, when memory is short,", result, -1,
                  "malloc can fail, and so can adding a timeout or a callback");
    return true;
}

static void ask_with_failures(ioloop_callback *callback, void *arg) {
    for (int nth = 1; ask_and_fail(nth, callback, arg); nth++)
        continue;
}

static void count_served(void *count) {
    ++*(int *)count;
}

/* A request fails when `spent` tokens are gone and nobody waits. Returns false if bucket_take has
 * no nth call that needs memory. */
static bool fail_when_idle(int spent, int nth, bool asks_again) {
    expect_case("memory is short at time 10, with %d of 2 tokens spent", spent);
    int count = 0;
    begin("");
    for (int i = 0; i < spent; i++)
        ask(bucket, count_served, &count);
    run_until(10);
    bool has_failed = ask_and_fail(nth, count_served, &count);
    if (has_failed) {
        for (int i = spent; asks_again && i < 3; i++)
            ask(bucket, count_served, &count);
        if (asks_again)
            run_until(111);
        run_until_idle("the request that failed has spent a token, or left a timeout behind");
        expect_number("the requests served", count, asks_again ? 3 : spent,
                      "a failure must leave the bucket as it was");
    }
    end();
    return has_failed;
}

static void no_memory(void) {
    open_loop_at_zero();
    for (int nth = 1;; nth++) {
        fault_inject("malloc", nth, ENOMEM);
        bucket = bucket_new(loop, 100, 2);
        if (!fault_clear())
            break;
        expect_that(!bucket, "NULL when memory is short", "a bucket", "malloc's result is ignored");
    }
    ask_with_failures(served, TEXT("a"));
    ask_for("b");
    expect_served("a@0 b@0", "a request that failed has spent a token, or is in the queue");
}

static void no_memory_later(void) {
    for (int spent = 0; spent <= 2; spent++) {
        for (int nth = 1; fail_when_idle(spent, nth, false); nth++)
            fail_when_idle(spent, nth, true);
    }
    expect_case("memory is short while others wait");
    int count = 0;
    begin("");
    for (int i = 0; i < 300; i++)
        ask_with_failures(count_served, &count);
    run_until(298 * 100 + 1);
    expect_number("the requests served in time", count, 300,
                  "a failure must spend no token, and leave the queue as it was");
    end();
}

static void rate(void) {
    begin("aRcd"); /* R's callback asks for r */
    run_until(350);
    ask_for("R");
    expect_served("a@0 R@0 c@100 d@200 r@300 R@400 r@500",
                  "after the burst, each must wait for its token, and part of that may be there "
                  "when it asks. R asks for r");
}

static void overflow(void) {
    begin("a");
    run_until(1050);
    ask_for("bcde");
    expect_served("a@0 b@1050 c@1050 d@1150 e@1250",
                  "a full bucket gains nothing, not even a part of a token");
}

static void fractions(void) {
    begin("ab");
    run_until(150);
    ask_for("c");
    run_until(170);
    ask_for("d");
    expect_served("a@0 b@0 c@150 d@200", "the half token that was left at 150 must be kept");
}

static void block_until_160(void *unused) {
    (void)unused;
    fake_clock_set(160);
}

static void late(void) {
    begin("ab");
    run_until(90);
    ask_for("cde");
    ioloop_add_timeout(loop, 95, block_until_160, NULL);
    expect_served("a@0 b@0 c@160 d@200 e@300",
                  "the loop was busy from 95 to 160, and the bucket went on filling");
    expect_case("then, from time 0 again, a second bucket has a slow callback");
    begin("abSde");
    expect_served("a@0 b@0 c@160 d@200 e@300 a@0 b@0 S@100 d@230 e@300",
                  "S's callback takes 130, so a time that was read before it is out of date");
}

static void idle(void) {
    const char *cause = "work the level out from the time, and set a timeout only for a waiter";
    begin("");
    run_until_idle(cause);
    ask_for("a");
    run_until_idle(cause);
    ask_for("bcd");
    run_until(2 * DAY + 101);
    run_until_idle(cause);
    expect_contains("the requests served", notes(), format("d@%lld", (long long)(2 * DAY + 100)),
                    "the third request must wait for its token");
    free_bucket(NULL);
    run_until_idle(cause);
    close_loop();
}

static void freed(void) {
    const char *cause = "bucket_free must remove its timeout";
    expect_case("it is freed before the loop runs");
    begin("abc");
    free_bucket(NULL);
    run_until_idle(cause);

    expect_case("it is freed while two wait");
    begin("abcde");
    run_until(150);
    free_bucket(NULL);
    run_until_idle(cause);

    for (int64_t free_at = 50; free_at <= 250; free_at += 100) {
        expect_case("it is freed at %lld, and some callbacks have asked again", (long long)free_at);
        begin("aR");
        run_until(free_at - 25);
        ask_for(free_at > 50 ? "RR" : "");
        run_until(free_at);
        free_bucket(NULL);
        run_until_idle(cause);
    }

    /* Whether c is served at the very moment of the free is open. It must not be served after. */
    for (int64_t set_at = 0; set_at <= 50; set_at += 50) {
        expect_case("it is freed at the moment when a token comes");
        begin("abc");
        if (set_at > 0)
            run_until(set_at);
        ioloop_add_timeout(loop, 100, free_bucket, NULL);
        run_until(100);
        run_until_idle(cause);
    }
    close_loop();
}

/* ---- Real values, against a model ---- */

enum { REQUESTS_MAX = 3000 };

static struct model {
    struct bucket *bucket;
    int64_t interval, capacity;
    int64_t level, level_at; /* a token is `interval` of it; below 0, tokens are promised */
    int asked, served;
    struct ticket {
        struct model *model;
        int64_t due;
    } requests[REQUESTS_MAX];
} models[2];

static void ask_model(struct model *model);

static void model_served(void *arg) {
    const struct ticket *request = arg;
    struct model *model = request->model;
    expect_from_loop();
    expect_case("request %d to a bucket with an interval of %lld ns and a burst of %lld",
                model->served, (long long)model->interval,
                (long long)(model->capacity / model->interval));
    expect_number("the request served next", request - model->requests, model->served++,
                  "a new request takes a token ahead of one that is waiting");
    /* An answer that counts tokens in a double may be out by a few nanoseconds. */
    expect_between("the nanoseconds by which it is late", loop_time() - request->due, -999, 999,
                   "a time or a count is kept in too small a type, the level is worked out "
                   "wrongly, or two buckets share a static");
    if (random_below(8) == 0)
        ask_model(&models[random_below(2)]);
}

static void ask_model(struct model *model) {
    if (model->asked == REQUESTS_MAX)
        return;
    int64_t level = model->level + (loop_time() - model->level_at);
    model->level = (level < model->capacity ? level : model->capacity) - model->interval;
    model->level_at = loop_time();
    struct ticket *request = &model->requests[model->asked++];
    *request = (struct ticket){model, loop_time() + (model->level < 0 ? -model->level : 0)};
    ask(model->bucket, model_served, request);
}

static void ask_a_few(void *unused) {
    (void)unused;
    while (random_below(5) < 3)
        ask_model(&models[random_below(2)]);
}

static void make_model(struct model *model, int64_t interval, int tokens) {
    model->bucket = bucket_new(loop, interval, tokens);
    model->interval = interval;
    model->level = model->capacity = interval * tokens;
    model->level_at = loop_time();
    model->asked = model->served = 0;
}

static void finish_models(void) {
    run_until(loop_time() + 10 * DAY);
    for (struct model *each = models; each < models + COUNT_OF(models); each++) {
        expect_number("the requests served", each->served, each->asked,
                      "a request is dropped, or no timeout is set for the first that waits");
        bucket_free(each->bucket);
    }
    run_until(loop_time() + DAY);
}

static void at_random(void) {
    open_loop_at_zero();
    fake_clock_set(LONG_UPTIME);
    random_seed(1);
    expect_case("two buckets get requests at random");
    for (int round = 0; round < 20; round++) {
        for (int i = 0; i < 2; i++)
            make_model(&models[i], (1 + random_below(10)) * IOLOOP_SECOND,
                       1 + (int)random_below(4));
        int64_t when = loop_time(); /* often the very moment at which a token comes */
        for (int i = 0; i < 60; i++) {
            when += random_below(random_below(4) ? 6 : 60) * IOLOOP_SECOND / 2;
            ioloop_add_timeout(loop, when, ask_a_few, NULL);
        }
        finish_models();
    }

    make_model(&models[0], IOLOOP_MILLISECOND, 300);
    make_model(&models[1], 60 * IOLOOP_SECOND, 100);
    run_until(loop_time() + 300 * DAY); /* more intervals than an int can count */
    for (int i = 0; i < 2 * REQUESTS_MAX; i++)
        ask_model(&models[i % 2]);
    finish_models();

    make_model(&models[0], 1, INT_MAX);
    make_model(&models[1], HOUR, 1);
    for (int i = 0; i < 20; i++)
        ioloop_call_later(loop, i * HOUR / 3, ask_a_few, NULL);
    finish_models();
    close_loop();
}

#define STUCK "a timeout is set again and again with no delay, or tokens are added one by one"

const struct part parts[] = {
    {"burst", burst, 0, "a burst is served at once", STUCK},
    {"no-memory", no_memory, 0, "a failure is reported, and spends no token", STUCK,
     .crash_cause = "a result is not tested for NULL, or a failed realloc has lost the old block"},
    {"no-memory-later", no_memory_later, 0, "so it is when tokens are spent, or others wait", STUCK,
     .crash_cause = "a timeout is left for a request that failed, or realloc has lost the queue"},
    {"rate", rate, 3, "the rest are served in order, one in each interval", STUCK},
    {"overflow", overflow, 1, "a long rest earns no more than a burst", STUCK},
    {"fractions", fractions, 1, "part of a token is not lost", STUCK},
    {"late", late, 1, "it fills while the loop is busy", STUCK},
    {"idle", idle, 1, "an idle bucket has nothing on the loop", STUCK},
    {"freed", freed, 1, "nor has one that is freed", STUCK,
     .crash_cause = "a timeout or callback uses the bucket, or a waiter, after it is freed"},
    {"at-random", at_random, 2, "two buckets with real intervals serve thousands", STUCK},
    {0},
};
