/* Sets the stages beside curl, and beside each other. */
#include "bench.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define UNITS .units = {"ms", "ms of CPU", "MiB"}
#define CURL "--disable", "--silent", "--fail", "--noproxy", "*"

/* What the contest under way fetches. */
static const char *path;
static int copies;

/* Each entrant's last option takes the name of a file that lists the URLs. */
static void fetch_from(struct served server, const struct entrant *entrant,
                       double figures[FIGURES_MAX]) {
    const char *line =
        format("%shttp://127.0.0.1:%d%s\n", ends_with(entrant->program, "/curl") ? "url = " : "",
               server.port, path);
    struct args args = {0};
    args_add(&args, entrant->program);
    args_add_all(&args, entrant->args.items);
    args_add(&args, temp_file("urls", repeated(line, (size_t)copies)));
    run_for_figures((struct command){.program = bin_path("usage"), .args = args.items}, figures);
    process_stop(server.process, SIGTERM);
}

/* Each run has a new server, so that the last run's closed connections hold none of its ports. */
static void fetch_from_ours(const struct entrant *entrant, double figures[FIGURES_MAX]) {
    fetch_from(start_server(bin_path("hello_server"), ARGS("0")), entrant, figures);
}

static void fetch_from_nginx(const struct entrant *entrant, double figures[FIGURES_MAX]) {
    fetch_from(nginx_start(16), entrant, figures);
}

void bench_urls(void) {
    path = "/delay/100";
    copies = 1000;
    struct contest contest = {"1,000 URLs of 100 ms", UNITS, fetch_from_ours, .rounds = 9};
    contest_enter(&contest, "stage 3, all in flight", stage_program(3),
                  ARGS("--parallel-max", "1000", "--urls"));
    contest_enter(&contest, "stage 3, 300 in flight", stage_program(3),
                  ARGS("--parallel-max", "300", "--urls"));
    contest_enter(&contest, "curl, 300 in flight", find_on_path("curl"),
                  ARGS(CURL, "--parallel", "--parallel-immediate", "--parallel-max", "300", "-K"));
    contest_hold(&contest);
}

void bench_body(void) {
    if (!nginx_find()) {
        printf("| one 1 GB body | | | skipped: nginx is not installed | | | |\n");
        return;
    }
    path = "/big";
    copies = 1;
    must(truncate(temp_file("big", ""), 1000L * 1000 * 1000) == 0, "truncate");
    struct contest contest = {"one 1 GB body", UNITS, fetch_from_nginx, .rounds = 15};
    contest_enter(&contest, "stage 3", stage_program(3), ARGS("--urls"));
    contest_enter(&contest, "curl", find_on_path("curl"), ARGS(CURL, "-K"));
    contest_hold(&contest);
}

void bench_scaling(void) {
    struct plot plot = {.title = "Fetching URLs that each take 10 ms", .across = "URLs"};
    path = "/delay/10";
    for (size_t step = 0; step < STEPS; step++) {
        struct contest *contest = &plot.contests[step];
        copies = step_size(step);
        const char *const *all_at_once =
            ARGS("--max-time", "60", "--parallel-max", format("%d", copies), "--urls");
        *contest = (struct contest){format("%s URLs of 10 ms", step_label(step)), UNITS,
                                    fetch_from_ours, .rounds = 7};
        contest_enter(contest, "stage 3", stage_program(3), all_at_once);
        contest_enter(contest, "stage 2", stage_program(2), all_at_once);
        contest_enter(contest, "threads", bin_path("threads"), ARGS("--max-time", "60", "--urls"));
        contest_enter(contest, "stage 1", stage_program(1), ARGS("--max-time", "60", "--urls"))
            ->rounds = copies > 100 ? 1 : 3;
        contest_enter(contest, "stage 4", stage_program(4), all_at_once);
        contest_enter(contest, "stage 5", stage_program(5), all_at_once);
        contest_hold(contest);
    }
    if (svg_folder)
        plot_write(&plot, format("%s/scaling.svg", svg_folder));
}
