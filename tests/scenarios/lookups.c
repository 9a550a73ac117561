/* Name lookups, through the stand-in for getaddrinfo. */
#include "fetcher.h"

#include <signal.h>

#define START_WITH_LOOKUPS(...) process_start(needing_lookups(fetcher(ARGS(__VA_ARGS__))))

/* The one scenario that gives a name to the real getaddrinfo, which finds it in /etc/hosts. */
static const char *localhost(void) {
    expect_success(RUN(url_at("localhost", "/a")), "/a\n", "it may be ::1 first, then 127.0.0.1");
    expect_contains("the request", server_request(web(), 0).head,
                    "\r\nHost: localhost:", "Host has the name, not the address");
    return OK;
}

static const char *no_such_name(void) {
    expect_failure(START_WITH_LOOKUPS(url_at("missing.test", "/"), url_at("web.test", "/next")),
                   EXIT_LOOKUP, "/next\n", NULL);
    return OK;
}

static const char *second_address(void) {
    int closed = net_closed_port();
    const char *host = format("first-%d.test", closed);
    expect_success(START_WITH_LOOKUPS(url_at(host, "/a")), "/a\n",
                   "when one address refuses, try the next, with a new socket");
    expect_case("both addresses refuse");
    expect_failure(START_WITH_LOOKUPS(format("http://%s:%d/", host, closed)), EXIT_CONNECT, "",
                   NULL);
    return OK;
}

static const char *two_slow_names(void) {
    struct process *run =
        START_WITH_LOOKUPS(url_at("held-a.test", "/a"), url_at("held-b.test", "/b"));
    WAIT_UNTIL(lookup_has_begun("held-a.test"), "a lookup of the first name", NULL);
    bool together;
    OBSERVE(together, lookup_has_begun("held-b.test"), "together");
    lookups_release();
    expect_success(run, "/a\n/b\n", NULL);
    return together ? "together" : "in turn";
}

/* The lookup is never released while a stage that can do without it is running. */
static const char *lookup_deadline(void) {
    struct process *run =
        START_WITH_LOOKUPS("-m", format("%f", scaled(0.05)), url_at("held.test", "/hold"));
    WAIT_UNTIL(!process_is_running(run) || lookup_has_begun("held.test"), "a lookup", NULL);
    bool ended;
    OBSERVE(ended, !process_is_running(run), "times out");
    lookups_release();
    expect_failure(run, EXIT_TIMED_OUT, "", "the time spent on a lookup counts");
    return ended ? "times out" : "overruns";
}

/* The first URL times out, and its lookup ends while later URLs keep the program running. It is
 * under Valgrind or a sanitizer that this has most to say. */
static const char *late_answer(void) {
    const char *hold = url("/hold");
    struct process *run = START_WITH_LOOKUPS("--parallel-max=1", "-m", format("%f", scaled(0.1)),
                                             url_at("held.test", "/hold/late"), hold, hold);
    WAIT_UNTIL(!process_is_running(run) || lookup_has_begun("held.test"), "a lookup", NULL);
    bool moved_on;
    OBSERVE(moved_on, !process_is_running(run) || run->err.size > 0, "dropped");
    lookups_release();
    expect_exit(run, EXIT_TIMED_OUT, "the late answer must not touch the fetch that has ended");
    expect_number("the number of messages", occurrences(run->err.data, "\n"), 3, NULL);
    if (!moved_on)
        return "overruns";
    expect_number("the number of requests for the URL that had timed out",
                  (long)server_count(web(), "/hold/late"), 0, NULL);
    expect_between("the number of connections for the other two", (long)server_connections(web()),
                   0, 2, "the late answer was given to the fetch that took its place");
    return "dropped";
}

static const char *ctrl_c_in_lookup(void) {
    skip_leak_check_of_sudden_death();
    struct process *run = START_WITH_LOOKUPS(url_at("held.test", "/"));
    WAIT_UNTIL(lookup_has_begun("held.test"), "a lookup", NULL);
    process_signal(run, SIGINT);
    expect_death_by(run, SIGINT, "do not join a thread that is still inside getaddrinfo");
    return OK;
}

static const char *one_thread(void) {
    struct process *run = START(url("/hold"));
    server_await(web(), 1, NULL);
    long threads = proc_status(run->pid, "Threads");
    server_release(web());
    expect_success(run, "/hold\n", NULL);
    if (threads < 0 || is_instrumented())
        skip("the program's threads cannot be counted here");
    expect_number("the number of threads", threads, 1, NULL);
    return OK;
}

#define THREAD_CAUSE "from stage 3 on, each lookup has a thread, and nothing waits for it"

/* A list of URLs whose names are all different, and wait for lookups_release. */
static const char *held_names(int count) {
    if (valgrind_is_on())
        skip("so many threads take too long under Valgrind");
    const char *list = "";
    for (int i = 0; i < count; i++)
        list = format("%s%s\n", list, url_at(format("held%d.test", i), "/a"));
    return list;
}

static const char *lookup_cap(void) {
    enum { CAP = 256 };
    const char *last = url_at("last.test", "/last");
    const char *list = temp_file("urls", format("%s%s\n", held_names(CAP), last));
    struct process *run = START_WITH_LOOKUPS("--parallel-max=300", "-m", "0.5", "--urls", list,
                                             tested_stage() > 3 ? "--every=1" : NULL);
    process_await_err(run, "timed out", CAP + (tested_stage() > 3), NULL);
    allow_time();
    expect_true(!lookup_has_begun("last.test"), "the last name to wait for a thread", NULL);
    if (tested_stage() > 3)
        return "times out";
    lookups_release();
    expect_exit(run, EXIT_TIMED_OUT, NULL);
    expect_text("the output", run->out.data, "/last\n", "the wait for a thread must not count");
    return "waits";
}

static void expect_one_lookup(const char *name) {
    expect_true(lookup_began(name, lookup_began(name, 0)) == 0, format("one lookup of %s", name),
                "URLs with the same name must share a lookup that is still running");
}

/* The request for the last URL shows that the others have started. */
static const char *shared_lookup(void) {
    struct server *other = server_start();
    struct process *run = START_WITH_LOOKUPS(
        url_at("held.test", "/a"), format("http://held.test:%d/b", server_port(other)), url("/c"));
    server_await(web(), 1, NULL);
    lookups_release();
    expect_success(run, "/a\n/b\n/c\n", NULL);
    expect_number("the requests to the second port", (long)server_requests(other), 1, NULL);
    expect_one_lookup("held.test");
    return OK;
}

/* A thread for each name in each round would be more than the cap. */
static const char *hanging_names(void) {
    enum { NAMES = 40, ROUNDS = 8 };
    const char *list = format("%s%s\n", held_names(NAMES), url_at("web.test", "/healthy"));
    struct process *run =
        START_WITH_LOOKUPS("--log", "--every=0.01", format("--count=%d", ROUNDS), "-m",
                           format("%f", scaled(0.3)), "--urls", temp_file("urls", list));
    expect_exit(run, EXIT_TIMED_OUT, "names that hang must not stop the rounds");
    expect_number("the lines in the log", occurrences(run->out.data, "\n"),
                  (long)ROUNDS * (NAMES + 1), NULL);
    expect_number("the good replies", occurrences(run->out.data, "/healthy\t-\n"), ROUNDS, NULL);
    expect_one_lookup("held0.test");
    return OK;
}

const struct scenario lookups[] = {
    {"localhost", "a name from /etc/hosts works, and goes into Host", localhost, EVERY_STAGE(OK)},
    {"no-such-name", "a failed lookup is exit 6", no_such_name, EVERY_STAGE(OK)},
    {"second-address", "the first address refuses, and the second is used", second_address,
     EVERY_STAGE(OK)},
    {"two-slow-names", "does one slow name hold up another?", two_slow_names,
     .outcomes = {"in turn", "in turn", "together", "together", "together"}, .cause = THREAD_CAUSE},
    {"lookup-deadline", "does --max-time end a run whose lookup never does?", lookup_deadline,
     .outcomes = {"overruns", "overruns", "times out", "times out", "times out"},
     .cause = THREAD_CAUSE},
    {"late-answer", "an answer that comes after its URL has timed out does no harm", late_answer,
     .outcomes = {NULL, "overruns", "dropped", "dropped", "dropped"}, .cause = THREAD_CAUSE},
    {"ctrl-c-in-lookup", "SIGINT ends the program while a lookup is still running",
     ctrl_c_in_lookup, EVERY_STAGE(OK)},
    {"one-thread", "waiting for a numeric address takes one thread", one_thread, EVERY_STAGE(OK)},
    {"lookup-cap", "256 names hang: what of the next, alone and in a monitor?", lookup_cap,
     .outcomes = {NULL, NULL, "waits", "times out"}},
    {"shared-lookup", "two ports of one name need one lookup", shared_lookup, ON_STAGE(3, OK)},
    {"hanging-names", "40 names that hang cost no round and no line of the log", hanging_names,
     ON_STAGE(4, OK)},
    {0},
};
