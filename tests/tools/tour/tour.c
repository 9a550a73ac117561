/* The tour: gives each stage's real program the same four URLs, and draws what the scripted server
 * saw. Only the delays are arranged; every time is measured. */
#include "timeline.h"

#include "kit.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define SLOW_NAME "slow-400.test"
#define LIST "urls.txt"
#define EDIT_AT_SECONDS 0.55
#define FRAME_SECONDS 0.025

/* The last path is added to the list while stage 5 runs. */
static const char *const paths[LANES_MAX] = {"/delay/300", "/delay/400", "/delay/100", "/delay/200",
                                             "/delay/250"};
enum { NAMED_LANE = 2, FIRST_LANES = 4, ROUNDS = 3 };

static const struct lesson {
    const char *title, *change;
    const char *options[8];
} lessons[STAGE_COUNT] = {
    {"Blocking sockets", "One after another", {NULL}},
    {"A selector", "All at once", {NULL}},
    {"The IOLoop", "No stall on a lookup", {NULL}},
    {"PeriodicCallback", "Rounds on the beat", {"--every", "1", "--count", "3"}},
    {"Autoreload",
     "A reload under the same PID",
     {"--every", "1", "--count", "2", "--autoreload", "--check-time", "0.15"}},
};

/* One run of one stage. */
struct visit {
    struct timeline *timeline;
    struct server *server;
    struct process *run;
    bool has_slow_name;
};

static void write_list(const struct visit *visit, size_t count) {
    const char *list = "";
    for (size_t lane = 0; lane < count; lane++) {
        bool named = lane == NAMED_LANE && visit->has_slow_name;
        visit->timeline->lanes[lane] = format("%s%s", named ? SLOW_NAME : "", paths[lane]);
        list = format("%shttp://%s:%d%s\n", list, named ? SLOW_NAME : "127.0.0.1",
                      server_port(visit->server), paths[lane]);
    }
    visit->timeline->lane_count = count;
    must(rename(temp_file("draft", list), temp_path(LIST)) == 0, "rename");
}

/* ---- Watching a run ---- */

static double elapsed(const struct visit *visit) {
    return seconds_now() - visit->run->started;
}

/* An `end` of 0 means that the span is still going on. */
static void add_span(const struct visit *visit, size_t lane, bool is_lookup, double start,
                     double end) {
    struct timeline *timeline = visit->timeline;
    double origin = visit->run->started;
    if (timeline->span_count < SPANS_MAX)
        timeline->spans[timeline->span_count++] =
            (struct span){lane, is_lookup, start - origin, end > 0 ? end - origin : elapsed(visit)};
}

static void add_mark(struct timeline *timeline, double time, const char *label) {
    if (timeline->mark_count < MARKS_MAX)
        timeline->marks[timeline->mark_count++] = (struct mark){time, label};
}

static void collect_spans(const struct visit *visit) {
    visit->timeline->span_count = 0;
    for (size_t i = 0; i < server_requests(visit->server); i++) {
        struct request request = server_request(visit->server, i);
        for (size_t lane = 0; lane < LANES_MAX; lane++) {
            if (strcmp(request.target, paths[lane]) == 0)
                add_span(visit, lane, false, request.started, request.ended);
        }
    }
    for (double began = visit->run->started; (began = lookup_began(SLOW_NAME, began)) > 0;)
        add_span(visit, NAMED_LANE, true, began, lookup_ended(SLOW_NAME, began));
}

/* Adds a URL to the list, as a user would, and notes when the program says that it is reloading. */
static void edit_and_watch(const struct visit *visit) {
    struct timeline *timeline = visit->timeline;
    if (timeline->mark_count == 0 && timeline->span_count > 0 && elapsed(visit) > EDIT_AT_SECONDS) {
        write_list(visit, LANES_MAX);
        add_mark(timeline, elapsed(visit), "edit");
    }
    if (timeline->mark_count == 1 && strstr(visit->run->err.data, "reloading"))
        add_mark(timeline, elapsed(visit), "execv");
}

static void watch(const struct visit *visit) {
    double deadline = seconds_now() + scaled(WATCHDOG_SECONDS), next_frame = 0;
    while (process_is_running(visit->run)) {
        if (visit->timeline->stage == 5)
            edit_and_watch(visit);
        if (elapsed(visit) >= next_frame) {
            collect_spans(visit);
            waterfall_update(visit->timeline);
            next_frame = elapsed(visit) + FRAME_SECONDS;
        }
        watchdog_tick(deadline, "the program to end", NULL);
    }
    expect_exit(visit->run, 0, NULL);
    collect_spans(visit);
}

/* ---- Saying what it showed ---- */

/* When the first URL was asked for in this round. */
static double round_start(const struct timeline *timeline, int round) {
    for (size_t i = 0; i < timeline->span_count; i++) {
        if (timeline->spans[i].lane == 0 && round-- == 0)
            return timeline->spans[i].start;
    }
    expect_failed("a request for the first URL in every round", "a round without one", NULL);
}

static const char *measure(const struct visit *visit) {
    const struct timeline *timeline = visit->timeline;
    double total = visit->run->ended - visit->run->started;
    if (timeline->stage == 1)
        return format("%.2f s, the sum of all the waits.", total);
    if (timeline->stage <= 3 && !visit->has_slow_name)
        return format("%.2f s. (A slow lookup cannot be arranged here.)", total);
    if (timeline->stage == 2)
        return format("%.2f s, but the lookup held up every URL for %.2f s.", total,
                      round_start(timeline, 0));
    if (timeline->stage == 3)
        return format("%.2f s. A thread looks the name up.", total);
    if (timeline->stage == 4)
        return format("they began at %.2f, %.2f and %.2f s.", round_start(timeline, 0),
                      round_start(timeline, 1), round_start(timeline, 2));
    expect_true(server_count(visit->server, paths[LANES_MAX - 1]) > 0,
                "a request for the URL that was added", "the program did not reload");
    return format("process %ld went on to fetch the new URL.", (long)visit->run->pid);
}

static void visit_stage(int stage, struct timeline *timeline) {
    const struct lesson *lesson = &lessons[stage - 1];
    struct args args = {0};
    args_add_all(&args, ARGS("--urls", LIST));
    args_add_all(&args, lesson->options);
    struct command command = {.program = stage_program(stage), .args = args.items};
    command.cwd = temp_dir();
    struct command shown = {.program = strrchr(command.program, '/') + 1, .args = args.items};
    *timeline = (struct timeline){.stage = stage,
                                  .title = lesson->title,
                                  .change = lesson->change,
                                  .command = command_as_typed(shown)};
    for (int beat = 0; stage == 4 && beat < ROUNDS; beat++)
        add_mark(timeline, beat, "beat");

    struct visit visit = {timeline, server_start(), NULL, lookups_can_be_faked(command.program)};
    write_list(&visit, FIRST_LANES);
    waterfall_begin(timeline);
    visit.run = process_start(visit.has_slow_name ? with_fake_lookups(command) : command);
    watch(&visit);
    timeline->figure = measure(&visit);
    waterfall_end(timeline);
    server_stop(visit.server);
}

/* ---- The whole tour ---- */

/* The harness prints straight to this terminal, so that its table has colour too. */
static int show_table(void) {
    printf("\nNow the same tests run on every stage. Each cell says what that stage did.\n\n");
    fflush(stdout);
    struct command harness = {.program = bin_path("harness"), .args = ARGS("--table", "lessons")};
    int exit_code = run_in_foreground(harness);
    printf("\nThe course starts at stage1_blocking/README.md. For the table of every scenario:\n"
           "  %s --table\n",
           shell_quoted(harness.program));
    return exit_code;
}

static int print_usage(FILE *stream, int exit_code) {
    fputs("Usage: tour [--svg FOLDER]\n"
          "Run each stage on the same URLs, and draw when each request started and ended.\n\n"
          "  --svg FOLDER   also write the drawings there, as timeline*.svg\n",
          stream);
    return exit_code;
}

int main(int argc, char **argv) {
    const char *folder = argc == 3 && strcmp(argv[1], "--svg") == 0 ? argv[2] : NULL;
    if (argc == 2 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0))
        return print_usage(stdout, EXIT_SUCCESS);
    if (argc > 1 && !folder)
        return print_usage(stderr, 2);
    if (folder && mkdir(folder, 0777) < 0 && errno != EEXIST) {
        fprintf(stderr, "tour: %s: %s\n", folder, strerror(errno));
        return 2;
    }

    expect_set_title("the tour");
    waterfall_set_up();
    printf("\nOne job, done five ways: fetch the four URLs in " LIST " from a local server.\n"
           "It answers /delay/N after N ms, and one host name takes 400 ms to look up.\n\n");
    waterfall_print_legend();
    struct timeline timelines[STAGE_COUNT];
    size_t count = 0;
    for (const char *stage = TOUR_STAGES; *stage; stage++)
        visit_stage(*stage - '0', &timelines[count++]);
    if (folder)
        svg_write_figures(folder, timelines, count);
    return show_table();
}
