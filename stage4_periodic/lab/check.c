/* The periodic's contract. Steps 1 to 4 run on the fake clock, and on the reference too. */
#include "periodic.h"

#include "fake_time.h"
#include "loop_state.h"
#include "loop_stubs.h"
#include "part.h"

#include <math.h>
#include <string.h>

static struct periodic *periodic;

static struct periodic *make(int64_t interval, ioloop_callback *callback, void *arg) {
    errno = 0;
    struct periodic *made = periodic_new(loop, interval, callback, arg);
    expect_that(made, "periodic_new to return a periodic", "NULL",
                errno == ENOSYS ? "periodic_new is not written yet" : "it refuses a good interval");
    return made;
}

static void start(struct periodic *which) {
    expect_number("periodic_start", periodic_start(which), 0, "it returns 0 unless it fails");
}

static void begin(int64_t interval, ioloop_callback *callback, void *arg) {
    open_loop_at_zero();
    periodic = make(interval, callback, arg);
}

static void finish(void) {
    periodic_free(periodic);
    close_loop();
}

static void note_call(void *arg) {
    (void)arg;
    note("%lld", (long long)loop_time());
    if (strlen(notes()) > 200)
        expect_failed(
            "at most one call for each beat", format("calls at %.80s...", notes()),
            "the next timeout is set for a time that has passed, or a number overflowed an int");
}

/* ---- Steps 1 and 2: the times of the calls ---- */

static void expect_invalid(int64_t interval, ioloop_callback *callback) {
    const char *cause = "check both arguments, and set errno before you return NULL";
    expect_case("an interval of %lld, and %s callback", (long long)interval, callback ? "a" : "no");
    errno = 0;
    expect_errno("periodic_new", !periodic_new(loop, interval, callback, NULL), EINVAL, cause);
}

static void new_one(void) {
    begin(1, note_call, NULL);
    run_until(50);
    expect_notes("the calls before any start", "", "periodic_new must not set a timeout");
    expect_invalid(0, note_call);
    expect_invalid(-5 * IOLOOP_SECOND, note_call);
    expect_invalid(100, NULL);
    finish();
}

static void no_memory(void) {
    open_loop_at_zero();
    fault_inject("malloc", 1, ENOMEM);
    periodic = periodic_new(loop, 100, note_call, NULL);
    if (fault_clear())
        expect_errno("periodic_new, when malloc fails,", !periodic, ENOMEM,
                     "malloc sets errno itself, so only return NULL");
    periodic = periodic ? periodic : make(100, note_call, NULL);
    fault_inject("add_timeout add_callback", 1, ENOMEM);
    int result = periodic_start(periodic);
    if (fault_clear()) {
        expect_number("periodic_start, when no timeout can be set,", result, -1,
                      "ioloop_add_timeout returns 0 when it fails");
        start(periodic);
    }
    run_until(150);
    expect_notes("the calls, after a start that failed and one that worked,", "100",
                 "the start that failed left it marked as running");
    finish();
}

static const int64_t *durations; /* of the calls; it ends with -1 */
static int64_t hold_up;          /* how long some other timeout takes, at 90 */

static void work(void *arg) {
    expect_that(
        arg == &durations, "the callback to get its `arg`", "another pointer",
        "the timeout's arg is the periodic, but the callback's is the one from periodic_new");
    note_call(NULL);
    if (*durations >= 0)
        fake_clock_advance(*durations++);
}

static void hold_the_loop(void *arg) {
    (void)arg;
    fake_clock_advance(hold_up);
}

static void expect_calls(const int64_t *takes, int64_t end, const char *times, const char *cause) {
    forget_notes();
    durations = takes;
    begin(100, work, &durations);
    fake_clock_set(7);
    start(periodic);
    ioloop_add_timeout(loop, 90, hold_the_loop, NULL);
    run_until(end);
    expect_notes("the calls' times, from a start at 7 with an interval of 100,", times,
                 !*notes()               ? "periodic_start sets no timeout, or one far too late"
                 : !strchr(notes(), ' ') ? "a timeout runs only once, so tick must set the next"
                                         : cause);
    finish();
}

static void beats(void) {
    expect_calls((int64_t[]){-1}, 350, "107 207 307",
                 "the first beat is one interval after periodic_start is called");
}

static void no_drift(void) {
    hold_up = 40;
    expect_case("the first call begins 23 late, and each call takes 30");
    expect_calls((int64_t[]){30, 30, 30, -1}, 450, "130 207 307 407",
                 "the next deadline is counted from the clock, and not from the last beat");
}

static void overrun(void) {
    const char *cause = "read the clock after the call, and take the first beat later than that";
    expect_case("the calls take 250, 100, 0, 200 and 99");
    expect_calls((int64_t[]){250, 100, 0, 200, 99, -1}, 1150, "107 407 607 707 1007 1107", cause);
    expect_case("as in Tornado's own test, they take 90, 90, 100, 110, 200, 200, 350, 350 and 0");
    expect_calls((int64_t[]){90, 90, 100, 110, 200, 200, 350, 350, -1}, 2350,
                 "107 207 307 507 707 1007 1307 1707 2107 2207 2307", cause);
}

static void held_up(void) {
    hold_up = 450;
    expect_case("other work holds the loop from 90 to 540");
    expect_calls((int64_t[]){-1}, 750, "540 607 707", "the beats that were missed get no calls");
}

static void long_sleep(void) {
    int64_t year = 365 * DAY;
    expect_case("the first call takes a year");
    expect_calls((int64_t[]){year, -1}, year + 250, format("107 %lld", (long long)year + 207),
                 "the number of missed beats needs an int64_t");
}

static void huge_interval(void) {
    begin(INT64_MAX, note_call, NULL);
    fake_clock_set(7);
    start(periodic);
    struct periodic *other = make(INT64_MAX / 2 + 1, note_call, NULL);
    start(other);
    fake_clock_set(INT64_MAX / 2);
    run_until(loop_time() + HOUR);
    expect_notes("the calls, with intervals of INT64_MAX and half of that,",
                 format("%lld", (long long)(INT64_MAX / 2 + 8)),
                 "a sum overflowed: use clock_after");
    periodic_free(other);
    finish();
}

/* ---- Several periodics, against a model ---- */

static struct model {
    struct periodic *periodic;
    int64_t interval, due;
    bool is_running;
} models[3];
static bool meddles; /* the callbacks start, stop and free */

static ioloop_callback model_call;

static void model_start(struct model *model) {
    if (!model->is_running)
        model->due = loop_time() + model->interval;
    model->is_running = true;
    start(model->periodic);
}

static void meddle(void) {
    struct model *model = &models[random_below(COUNT_OF(models))];
    unsigned choice = random_below(5);
    if (choice == 0) {
        periodic_stop(model->periodic);
    } else if (choice == 1) {
        periodic_free(model->periodic);
        model->periodic = make(model->interval, model_call, model);
    } else {
        model_start(model);
    }
    model->is_running = choice > 1;
    expect_number("periodic_is_running", periodic_is_running(model->periodic), model->is_running,
                  "it is true from a start until a stop, for each periodic separately");
}

static void model_call(void *arg) {
    struct model *model = arg;
    expect_case("three periodics; this one has an interval of %lld ns", (long long)model->interval);
    expect_that(model->is_running, "no call after a stop", "a call of one that is stopped",
                "a timeout was left behind");
    expect_number("the nanoseconds from its beat to its call", loop_time() - model->due, 0,
                  meddles ? "a start or a stop inside a callback left the wrong beat or timeout"
                          : "a variable is static, or a time is kept in an int or a double");
    model->due += model->interval;
    for (unsigned left = meddles ? random_below(4) : 0; left > 0; left--)
        meddle();
}

static void run_models(void) {
    const int64_t intervals[] = {IOLOOP_SECOND, 2500 * IOLOOP_MILLISECOND + 1, 7 * IOLOOP_SECOND};
    open_loop_at_zero();
    fake_clock_set(LONG_UPTIME);
    random_seed(4);
    for (size_t i = 0; i < COUNT_OF(models); i++) {
        models[i] = (struct model){make(intervals[i], model_call, &models[i]), intervals[i]};
        model_start(&models[i]);
    }
    for (int round = 0; round < 300; round++) {
        run_until(loop_time() + 3333 * IOLOOP_MILLISECOND);
        for (size_t i = 0; i < COUNT_OF(models); i++)
            expect_that(!models[i].is_running || models[i].due >= loop_time(),
                        "each of three periodics to get a call on every beat",
                        "a beat with no call", "a timeout was lost, or a variable is static");
        if (meddles)
            meddle();
    }
    for (size_t i = 0; i < COUNT_OF(models); i++)
        periodic_free(models[i].periodic);
    close_loop();
}

static void model_with_changes(void) {
    meddles = true;
    run_models();
}

/* ---- Step 3: stopping ---- */

static void expect_running(bool expected, const char *when) {
    expect_number(format("periodic_is_running %s", when), periodic_is_running(periodic), expected,
                  "it is true from a start that succeeds until a stop");
}

/* Makes the calls that `words` names. A number lets the loop run until that time. */
static void play(const char *words) {
    for (const char *const *word = words_of(words).items; *word; word++) {
        if (strcmp(*word, "start") == 0) {
            start(periodic);
            expect_running(true, "after a start");
        } else if (strcmp(*word, "stop") == 0) {
            periodic_stop(periodic);
            expect_running(false, "after a stop");
        } else if (strcmp(*word, "free") == 0) {
            periodic_free(periodic);
            periodic = NULL;
        } else {
            stub_expect_no_stale_timeout();
            run_until(strtol(*word, NULL, 10));
        }
    }
}

/* In the call at 200 it works for 30, and then plays `words`. */
static void play_inside(void *words) {
    note_call(NULL);
    if (loop_time() != 200 || !words)
        return;
    expect_running(true, "inside the callback");
    fake_clock_advance(30);
    play(words);
}

static void expect_times(const char *outside, const char *inside, const char *times,
                         const char *cause) {
    forget_notes();
    expect_case("the interval is 100; in this order, where a number is a time: %s%s%s", outside,
                inside ? "; and at 230 the callback calls: " : "", inside ? inside : "");
    begin(100, play_inside, TEXT(inside));
    play(outside);
    expect_notes("the calls' times", times, cause);
    finish();
}

static void stop_and_start(void) {
    expect_times("stop start 250 stop stop 270 start 400 stop 900", NULL, "100 200 370",
                 "a stop must remove the latest timeout, and a start counts from now");
    begin(100, note_call, NULL);
    expect_case("no timeout can be set");
    fault_inject("add_timeout add_callback", 1, ENOMEM);
    periodic_start(periodic);
    expect_running(!fault_clear(), "after that start");
    finish();
}

static void start_twice(void) {
    expect_times("start 30 start 250", NULL, "100 200",
                 "a start must change nothing if it is running already");
}

static void free_running(void) {
    periodic_free(NULL);
    expect_times("start 150 free 500", NULL, "100", "periodic_free must stop it too");
}

static void from_inside(void) {
    const char *run = "start 450 stop 900";
    const char *stopped = "tick sets the next timeout even though the callback stopped it";
    expect_times(run, "stop", "100 200", stopped);
    expect_times(run, "start", "100 200 300 400", "it is running, so the start changes nothing");
    expect_times(run, "stop start", "100 200 330 430",
                 "the start has set a timeout and a beat, so tick must leave both alone");
    expect_times(run, "stop stop start stop start start", "100 200 330 430",
                 "only the first stop, or the first start, may change anything");
    expect_times(run, "stop start stop", "100 200", stopped);
}

static void free_inside(void) {
    expect_times("start 900", "free", "100 200", "tick sets the next timeout after the free");
    expect_times("start 900", "stop start free", "100 200", "the free left the new timeout");
}

/* ---- Step 4: jitter ---- */

static void set_jitter(struct periodic *which, double fraction) {
    errno = 0;
    int result = periodic_set_jitter(which, fraction);
    expect_number(format("periodic_set_jitter for %g", fraction), result, 0,
                  errno == ENOSYS ? "it is not written yet" : "0 and 1 are both allowed");
}

static void fractions(void) {
    const double bad[] = {-0.001, 1.001, INFINITY, NAN};
    begin(1000, note_call, NULL);
    set_jitter(periodic, 1);
    set_jitter(periodic, 0);
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        errno = 0;
        expect_case("a fraction of %g", bad[i]);
        expect_errno("periodic_set_jitter", periodic_set_jitter(periodic, bad[i]) == -1, EINVAL,
                     isnan(bad[i]) ? "NaN is neither below 0 nor above 1"
                                   : "only 0 to 1 is allowed");
    }
    expect_case("those fractions were refused");
    start(periodic);
    run_until(3500);
    expect_notes("the calls, with a fraction of 0,", "1000 2000 3000",
                 "a fraction that was refused has been stored");
    finish();
}

#define ADD_SAFELY "add the random amount to the beat with clock_after"
#define INTERVAL (10 * IOLOOP_SECOND)
enum { SAMPLES = 1000 };

static int64_t beat, reach, earliest, latest;

static void measure(void *stays_on_beat) {
    int64_t offset = loop_time() - beat;
    expect_between("the nanoseconds from a beat to its call", offset, -reach - 1, reach + 1,
                   "the jitter is too wide, or moves the beats, or has overflowed an int; or a "
                   "beat got two calls or none");
    earliest = offset < earliest ? offset : earliest;
    latest = offset > latest ? offset : latest;
    beat += stays_on_beat ? 0 : INTERVAL;
}

static void begin_measuring(double fraction) {
    expect_case("an interval of 10 seconds, and a fraction of %g", fraction);
    beat = loop_time() + INTERVAL;
    reach = (int64_t)(fraction * INTERVAL / 2);
    earliest = latest = 0;
}

/* Of 1000 even draws, the chance that none is in a given twentieth is below 1 in 10^22. */
static void expect_spread(const char *cause) {
    if (reach > INT32_MAX && earliest < 0 && earliest >= INT32_MIN && latest > 0 &&
        latest <= INT32_MAX)
        cause = "the random amount or its range is kept in an int, which holds only 2.1 seconds; "
                "or it has some other fixed limit";
    if (earliest > -reach / 10 * 9 || latest < reach / 10 * 9)
        expect_failed(format("calls all the way from %lld ms early to as much late",
                             (long long)(reach / IOLOOP_MILLISECOND)),
                      format("%d calls, from %+lld to %+lld ms", SAMPLES,
                             (long long)(earliest / IOLOOP_MILLISECOND),
                             (long long)(latest / IOLOOP_MILLISECOND)),
                      cause);
}

static void jitter(void) {
    for (int tenths = 2; tenths <= 10; tenths += 8) {
        begin(INTERVAL, measure, NULL);
        fake_clock_set(LONG_UPTIME);
        begin_measuring(tenths / 10.0);
        set_jitter(periodic, tenths / 10.0);
        start(periodic);
        run_until(loop_time() + SAMPLES * INTERVAL);
        expect_spread(earliest == 0 && latest == 0
                          ? "the fraction or the random number is kept in an int, and becomes 0; "
                            "or the fraction is not stored; or tick does not add the jitter"
                          : "draw a new number for each call, from -0.5 to 0.5, and multiply it by "
                            "the fraction and the interval");
        finish();
    }
}

static void first_call(void) {
    struct periodic *many[SAMPLES];
    open_loop_at_zero();
    begin_measuring(0.5);
    for (size_t i = 0; i < SAMPLES; i++) {
        many[i] = make(INTERVAL, measure, many);
        set_jitter(many[i], 0.5);
        start(many[i]);
    }
    run_until(INTERVAL + INTERVAL / 2);
    expect_spread("periodic_start adds no jitter, or every periodic draws the same number");
    for (size_t i = 0; i < SAMPLES; i++)
        periodic_free(many[i]);
    close_loop();
}

/* About half of these are moved to later than their beat, which is already NEVER. */
static void huge_jitter(void) {
    expect_case("an interval of INT64_MAX, and a fraction of 0.5");
    begin(INT64_MAX, note_call, NULL);
    set_jitter(periodic, 0.5);
    for (int i = 0; i < SAMPLES; i++) {
        start(periodic);
        run_until(loop_time() + 1);
        periodic_stop(periodic);
    }
    expect_notes("the calls", "", ADD_SAFELY);
    finish();
}

static void change_jitter(void) {
    begin(INTERVAL, note_call, NULL);
    start(periodic);
    set_jitter(periodic, 0.5);
    run_until(INTERVAL + INTERVAL / 2);
    expect_notes("the first call, with jitter set after the start,", "10000000000",
                 "periodic_set_jitter must leave the timeout alone");
    set_jitter(periodic, 0);
    run_until(3 * INTERVAL + INTERVAL / 2);
    expect_contains("the calls, after the jitter went back to 0,", notes(), " 30000000000",
                    "a call that jitter moved has moved the later beats");
    finish();
}

/* ---- Step 5 ---- */

static void sweep(void) {
    const char *folder = temp_dir();
    struct process *run =
        process_run((struct command){learner_program(), ARGS(folder, "--older-than", "3600",
                                                             "--every", "0.01", "--count", "3")});
    expect_exit(run, 0, "periodic_new or periodic_start failed");
    expect_text("its list of old files", run->out.data, "", "your code prints on standard output");
}

#define SAME_BEAT "the next timeout is set for a time that has passed"
#define FREED "tick uses the periodic after the callback has freed it"

const struct part parts[] = {
    {"new", new_one, 1, "periodic_new checks its arguments, and starts nothing", .step = 1},
    {"beats", beats, 1, "the calls are one interval apart", SAME_BEAT, .step = 1},
    {"no-drift", no_drift, 2, "slow and late calls do not move the beats", SAME_BEAT, .step = 1},
    {"several", run_models, 1, "three periodics keep their own beats", SAME_BEAT, .step = 1},
    {"no-memory", no_memory, 1, "a shortage of memory is reported", .step = 1},
    {"overrun", overrun, 2, "beats that pass during a call are skipped", SAME_BEAT, .step = 2},
    {"held-up", held_up, 1, "so are beats that pass during other work", SAME_BEAT, .step = 2},
    {"long-sleep", long_sleep, 1, "a year of beats is skipped at once",
     "the missed beats are counted one at a time; divide", .step = 2},
    {"huge-interval", huge_interval, 1, "a huge interval does not overflow", SAME_BEAT,
     "add the interval with clock_after", .step = 2},
    {"stop", stop_and_start, 1, "it can be stopped, and started again", .step = 3},
    {"start-twice", start_twice, 1, "a second start changes nothing", .step = 3},
    {"free", free_running, 1, "periodic_free stops it, and allows NULL", .step = 3},
    {"from-inside", from_inside, 1, "the callback may stop and start it", .step = 3},
    {"free-inside", free_inside, 1, "the callback may free it", NULL, FREED, .step = 3},
    {"model", model_with_changes, 1, "three periodics start, stop and free each other", .step = 3},
    {"fractions", fractions, 1, "only a fraction from 0 to 1 is taken", .step = 4},
    {"jitter", jitter, 1, "calls are spread round their beats", SAME_BEAT, .step = 4},
    {"first-call", first_call, 1, "periodics that start together are spread out", .step = 4},
    {"huge-jitter", huge_jitter, 1, "jitter on a huge interval does not overflow", NULL, ADD_SAFELY,
     .step = 4},
    {"change-jitter", change_jitter, 1, "a change applies to the next timeout", .step = 4},
    {"monitor", NULL, 2, "the monitor passes the harness", .step = 5,
     .scenarios = "repeated-rounds rounds log-lines dropped-beats"},
    {"sweep", sweep, 1, "sweep makes its passes", .step = 5, .program = "sweep"},
    {0},
};
