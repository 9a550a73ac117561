/* On the fake clock. In the first parts, the first wait is 10 and the longest 50. */
#include "retry.h"

#include "fake_time.h"
#include "loop_state.h"
#include "part.h"

static void free_retry(struct retry *retry) {
    retry_free(retry);
    stub_expect_no_stale_timeout();
}

/* ---- One retry, and a list of the times ---- */

static int made, succeeds_at, frees_at;
static int64_t attempt_duration;

static void report(void *retry) {
    retry_report(retry, made == succeeds_at);
    if (made == frees_at)
        free_retry(retry);
}

static void attempt(struct retry *retry) {
    expect_that(ioloop_running(loop), "no attempt inside retry_start",
                "an attempt before the loop started", "leave it to the loop");
    expect_that(++made < 20, "the attempts to end", "20 attempts",
                "they are not counted against plan.attempts");
    note("%lld", (long long)loop_time());
    if (attempt_duration > 0)
        ioloop_call_later(loop, attempt_duration, report, retry);
    else
        report(retry);
}

static void done(struct retry *retry, bool succeeded) {
    note_time(TEXT(succeeded ? "success" : "failure"));
    free_retry(retry);
}

static struct retry *begin(int attempts) {
    open_loop_at_zero();
    return retry_start(loop, (struct retry_plan){10, 50, attempts, attempt, done});
}

static void expect_events(const char *events, const char *cause) {
    run_until(1000000);
    expect_notes("the times of the attempts, with waits from 10 up to 50,", events, cause);
    close_loop();
}

static void first_succeeds(void) {
    succeeds_at = 1;
    begin(5);
    expect_events("0 success@0", "the first attempt has no wait, and a success is the last");
}

static void no_memory(void) {
    succeeds_at = 1;
    for (int nth = 1;; nth++) {
        fault_inject(FAULT_ALLOCATIONS, nth, ENOMEM);
        const struct retry *retry = begin(5);
        if (!fault_clear())
            break;
        expect_that(!retry, "retry_start to return NULL when memory is short", "a retry",
                    "the result of malloc, or of the call to the loop, is ignored");
    }
    expect_events("0 success@0", "a retry that could not be started is still on the loop");
}

static void doubling(void) {
    succeeds_at = 6;
    begin(9);
    expect_events(
        "0 10 30 70 120 170 success@170",
        "each failure is followed by a longer wait: twice the last, or `longest` if that is less");
}

static void slow_attempts(void) {
    attempt_duration = 100;
    begin(3);
    expect_events("0 110 230 failure@330",
                  "three attempts take 100 each: count from the report, and do not wait after the "
                  "last");
}

static void cancelled(void) {
    const char *cause = "a callback cannot be called off, but a timeout can, even one of 0";
    expect_case("it is freed while it waits");
    struct retry *retry = begin(9);
    run_until(35);
    expect_notes("the times of the attempts until 35", "0 10 30", "a failure needs a new attempt");
    free_retry(retry);
    expect_events("0 10 30", cause);

    expect_case("then another is freed before its first attempt");
    free_retry(begin(9));
    expect_events("0 10 30", cause);

    expect_case("then another is freed inside its second attempt, just after the report");
    made = 0;
    frees_at = 2;
    begin(9);
    expect_events("0 10 30 0 10", cause);
}

/* ---- Real plans, against a model ---- */

static struct model {
    struct retry *retry; /* NULL once it is freed */
    struct retry_plan plan;
    int made, succeeds_at;
    int64_t wait, due; /* of the next attempt, or of done */
    enum { WAITING, ATTEMPTING, ENDING, ENDED } state;
} models[3];

static const char *cause_if_mistimed;
static int64_t work_ended;

static struct model *model_of(const struct retry *retry) {
    for (struct model *each = models; each < models + COUNT_OF(models); each++) {
        if (each->retry == retry) {
            expect_case("after attempt %d of %d, with waits from %lld ns up to %lld", each->made,
                        each->plan.attempts, (long long)each->plan.first,
                        (long long)each->plan.longest);
            return each;
        }
    }
    expect_failed("no call for a retry that is freed", "one", "its timeout was not removed");
}

/* A call may be late only because other work held the loop. */
static void expect_on_time(const char *what, const struct model *model) {
    expect_number(what, loop_time(), model->due > work_ended ? model->due : work_ended,
                  cause_if_mistimed);
}

static void work_a_while(void) {
    fake_clock_advance(random_below(3) * IOLOOP_SECOND);
    work_ended = loop_time();
}

static void report_to_model(void *arg) {
    struct model *model = arg;
    bool succeeded = model->made == model->succeeds_at;
    model->state = succeeded || model->made == model->plan.attempts ? ENDING : WAITING;
    model->due = loop_time() + (model->state == WAITING ? model->wait : 0);
    model->wait = model->wait > model->plan.longest / 2 ? model->plan.longest : 2 * model->wait;
    retry_report(model->retry, succeeded);
}

static void report_later(void *arg) {
    const struct model *model = arg;
    report_to_model(arg);
    expect_that(model->state != ENDING, "done to be called at once",
                "a retry_report that returned first", "it is left to the loop");
}

static void modelled_attempt(struct retry *retry) {
    struct model *model = model_of(retry);
    expect_that(model->state == WAITING, "no further attempt yet", "another attempt",
                model->state == ATTEMPTING
                    ? "the last one has not been reported"
                    : "the retry is over: count the attempts from 1, in an int");
    expect_on_time("the time of the next attempt", model);
    model->state = ATTEMPTING;
    model->made++;
    work_a_while();
    if (random_below(2) == 0)
        report_to_model(model);
    else
        ioloop_call_later(loop, random_below(9) * IOLOOP_SECOND, report_later, model);
    work_a_while();
}

static void modelled_done(struct retry *retry, bool succeeded) {
    struct model *model = model_of(retry);
    expect_that(model->state == ENDING, "done to come once, after a success or the last attempt",
                "a call of done at another time",
                "the attempts are counted wrongly, or in a static that all retries share");
    expect_on_time("the time of done", model);
    expect_number("the result given to done", succeeded, model->made == model->succeeds_at,
                  "pass on what the last report said");
    model->state = ENDED;
    if (random_below(2) == 0) {
        free_retry(retry);
        model->retry = NULL;
    }
}

static void start_model(struct model *model, int64_t first, int64_t longest, int attempts) {
    struct retry_plan plan = {first, longest, attempts, modelled_attempt, modelled_done};
    *model = (struct model){retry_start(loop, plan), plan, .wait = first, .due = loop_time()};
    expect_that(model->retry, "retry_start to succeed", "NULL", NULL);
}

static void finish_models(void) {
    run_until(loop_time() + 1000 * DAY);
    for (struct model *each = models; each < models + COUNT_OF(models); each++) {
        if (!each->retry)
            continue;
        expect_that(model_of(each->retry)->state == ENDED, "the retry to go on until done",
                    "no call of done", cause_if_mistimed);
        free_retry(each->retry);
        each->retry = NULL;
    }
    run_until(loop_time() + DAY);
}

static void hundreds(void) {
    open_loop_at_zero();
    random_seed(1);
    expect_case("a retry makes hundreds of attempts");
    cause_if_mistimed = "a wait has overflowed, or stopped growing too soon: keep it in an "
                        "int64_t, and limit what you keep";
    start_model(&models[0], IOLOOP_SECOND, DAY, 700);
    finish_models();
    start_model(&models[0], 1, DAY, 300);
    finish_models();
    close_loop();
}

static void several(void) {
    open_loop_at_zero();
    fake_clock_set(LONG_UPTIME);
    random_seed(1);
    expect_case("three retries run at once");
    cause_if_mistimed = "a wait is not doubled and limited exactly, or retries share a static";
    for (int round = 0; round < 100; round++) {
        for (struct model *each = models; each < models + COUNT_OF(models); each++) {
            int64_t first = (1 + random_below(5000)) * IOLOOP_MILLISECOND;
            int64_t longest = first * (1 + random_below(5)) + random_below(2);
            start_model(each, first, longest, 1 + (int)random_below(6));
            each->succeeds_at = (int)random_below(8);
        }
        finish_models();
    }
    close_loop();
}

#define STUCK "the attempts never end, or working out the wait never does"
#define FREED "the retry is used after attempt or done has freed it, or it frees itself"

const struct part parts[] = {
    {"first-succeeds", first_succeeds, 0, "a success ends it", STUCK, .crash_cause = FREED},
    {"no-memory", no_memory, 0, "retry_start reports a failure", STUCK},
    {"doubling", doubling, 3, "the waits double, up to the longest", STUCK, .crash_cause = FREED},
    {"slow-attempts", slow_attempts, 2, "they count from each failure, and the last has none",
     STUCK, .crash_cause = FREED},
    {"called-off", cancelled, 2, "it may be freed while it waits, or before it begins", STUCK,
     .crash_cause = "a queued callback, or code after the call of attempt, uses the freed retry"},
    {"hundreds", hundreds, 2, "hundreds of waits grow to a day, and stay there", STUCK},
    {"several", several, 1, "three retries at once keep to their own plans", STUCK},
    {0},
};
