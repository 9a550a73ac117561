/* The scenarios that tell the stages apart. Each returns a word for what it saw, and the table at
 * the end says which word each stage must earn, weak or strong. */
#include "fetcher.h"

#include <signal.h>
#include <string.h>

/* mini.c prints each reply with its head, and in the order in which the replies end. */
static void expect_bodies(struct process *run, const char *bodies, const char *cause) {
    if (!tested_is_mini()) {
        expect_success(run, bodies, cause);
        return;
    }
    expect_exit(run, 0, NULL);
    struct args lines = lines_of(bodies);
    for (size_t i = 0; i < lines.count; i++) {
        const char *body = format("%s\n", lines.items[i]);
        expect_number(format("the number of replies %s", lines.items[i]),
                      occurrences(run->out.data, format("\r\n\r\n%s", body)),
                      occurrences(bodies, body), NULL);
    }
}

static const char *same_output(void) {
    struct process *run = RUN(url("/delay/50"), url("/chunked/100000"), url("/status/404"));
    expect_success(run, format("/delay/50\n%s/status/404\n", body_of_size(100000)),
                   "bodies are printed in argument order, whichever arrives first");
    return OK;
}

static const char *slow_url_first(void) {
    struct process *run = START(url("/hold"), url("/quick"));
    WAIT_UNTIL(server_count(web(), "/hold") > 0, "a request for the first URL", NULL);
    bool overlapped;
    OBSERVE(overlapped, server_count(web(), "/quick") > 0, "overlaps");
    server_release(web());
    expect_bodies(run, "/hold\n/quick\n", "a body that comes early must wait for its turn");
    return overlapped ? "overlaps" : "stalls";
}

static const char *barrier(void) {
    enum { PARTY = 20 };
    const char *path = format("/barrier/%d", PARTY);
    struct process *run = process_start(fetcher(lines_of(copies_of_url(path, PARTY)).items));
    server_await(web(), 1, NULL);
    bool met;
    OBSERVE(met, server_requests(web()) == PARTY, "all 20");
    if (met) {
        expect_bodies(run, repeated(format("%s\n", path), PARTY), NULL);
        return "all 20";
    }
    const char *outcome = format("only %zu", server_requests(web()));
    server_stop(web()); /* so that the rest fail, and the program ends by itself */
    process_wait(run);
    return outcome;
}

static const char *slow_lookup(void) {
    struct process *run =
        process_start(needing_lookups(fetcher(ARGS(url_at("held.test", "/named"), url("/quick")))));
    WAIT_UNTIL(lookup_has_begun("held.test"), "a call of getaddrinfo", NULL);
    bool overlapped;
    OBSERVE(overlapped, server_count(web(), "/quick") > 0, "overlaps");
    lookups_release();
    expect_bodies(run, "/named\n/quick\n", "the answer to a lookup must wake the loop");
    return overlapped ? "overlaps" : "stalls";
}

/* The body of /done can only be printed by a program that winds down, for /hold is ahead of it. */
static const char *interrupt_with(int signal) {
    skip_leak_check_of_sudden_death();
    struct server *server = server_start();
    const char *hold = server_url(server, "/hold"), *done = server_url(server, "/done");
    bool overlaps = tested_stage() >= 2 && !tested_is_mini();
    struct process *run = overlaps ? START("--parallel-max", "2", hold, done, hold) : START(hold);
    server_await(server, overlaps ? 3 : 1, NULL); /* the third shows that the second is over */
    process_signal(run, signal);
    expect_death_by(run, signal,
                    "after cleaning up, restore the default action and raise the signal again");
    if (run->out.size == 0 && run->err.size == 0)
        return "just dies";
    expect_text("the output", run->out.data, "/done\n", "what has arrived must be printed");
    if (is_ours())
        expect_number("the number of URLs reported", occurrences(run->err.data, "interrupted"), 2,
                      NULL);
    return "winds down";
}

static const char *ctrl_c(void) {
    return interrupt_with(SIGINT);
}

static const char *sigterm(void) {
    return interrupt_with(SIGTERM);
}

static const char *repeated_rounds(void) {
    struct process *run = RUN("--every", "0.05", "--count", "3", url("/a"), url("/b"));
    expect_bodies(run, repeated("/a\n/b\n", 3), "--count 3 is three rounds in all");
    return "repeats";
}

/* Starts the best monitor that this stage can be, and waits for its first round. */
static struct process *start_best_monitor(const char *program, const char *list) {
    bool can_reload = tested_stage() == 5;
    const char *const *args =
        tested_is_mini() ? ARGS("--every", "0.05", url("/old"), can_reload ? "--autoreload" : NULL)
                         : ARGS("--every", "0.05", "--urls", list);
    struct command command = can_reload && !tested_is_mini() ? monitor(args) : fetcher(args);
    command.program = program;
    struct process *run = process_start(command);
    process_await_out(run, "/old\n", 1, "output is flushed after each round");
    return run;
}

static const char *edited_list(void) {
    struct process *run = start_best_monitor(tested_program(), save_list("/old"));
    save_list("/new");
    bool reloaded;
    OBSERVE(reloaded, server_count(web(), "/new") > 0, "reloads");
    stop_monitor(run);
    return reloaded ? "reloads" : "stale";
}

static const char *replaced_binary(void) {
    if (!is_declared("same PID"))
        skip_leak_check_of_sudden_death();
    const char *program = install(tested_program(), "monitor");
    struct process *run = start_best_monitor(program, save_list("/old"));
    install(bin_path(SUCCESSOR), "monitor");
    bool reloaded;
    OBSERVE(reloaded, !process_is_running(run), "same PID");
    if (!reloaded) {
        stop_monitor(run);
        return "stale";
    }
    expect_successor(run);
    return "same PID";
}

/* On each stage's one idea, mini.c and the reference must agree. */
#define BOTH(...) .outcomes = {__VA_ARGS__}, .mini = {__VA_ARGS__}

#define OVERLAP_CAUSE "stage 1 fetches in turn; from stage 2 on, no socket call may block"
#define SIGNAL_CAUSE "from stage 3 on, a handler stops the loop, and main prints what has arrived"

const struct scenario lessons[] = {
    {"same-output", "three URLs give the same bytes, in argument order", same_output,
     EVERY_STAGE(OK)},
    {"slow-url-first", "is the second URL asked for while the first is withheld?", slow_url_first,
     BOTH("stalls", "overlaps", "overlaps", "overlaps", "overlaps"), .cause = OVERLAP_CAUSE},
    {"barrier", "how many of 20 requests come, if none is answered until all have?", barrier,
     BOTH("only 1", "all 20", "all 20", "all 20", "all 20"), .cause = OVERLAP_CAUSE},
    {"slow-lookup", "is the second URL asked for while the first is being looked up?", slow_lookup,
     BOTH("stalls", "stalls", "overlaps", "overlaps", "overlaps"),
     .cause = "getaddrinfo blocks; from stage 3 on, it runs on a helper thread"},
    {"ctrl-c", "after SIGINT, is a body that was waiting its turn printed?", ctrl_c,
     EVERY_MINI("just dies"),
     .outcomes = {"just dies", "just dies", "winds down", "winds down", "winds down"},
     .cause = SIGNAL_CAUSE},
    {"sigterm", "the same, after SIGTERM", sigterm,
     .outcomes = {"just dies", "just dies", "winds down", "winds down", "winds down"},
     .cause = SIGNAL_CAUSE},
    {"repeated-rounds", "--every with --count 3 fetches everything three times", repeated_rounds,
     BOTH(NULL, NULL, NULL, "repeats", "repeats")},
    {"edited-list", "does a running monitor pick up an edit to its list?", edited_list,
     .outcomes = {NULL, NULL, NULL, "stale", "reloads"},
     .cause = "in stage 5, --autoreload watches the --urls file"},
    {"replaced-binary", "does a running monitor become its new binary?", replaced_binary,
     BOTH(NULL, NULL, NULL, "stale", "same PID"),
     .cause = "watch and exec the program's path: /proc/self/exe goes on naming the old image"},
    {0},
};
