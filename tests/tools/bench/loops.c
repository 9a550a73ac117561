/* Sets our loop beside the others. Each has a program in loops/ that does a piece of work and
 * prints one figure. */
#include "bench.h"

static void run_loop(const struct entrant *entrant, double figures[FIGURES_MAX]) {
    run_for_figures(
        (struct command){.program = entrant->program,
                         .args = entrant->args.items,
                         .env = ARGS("IOLOOP_BACKEND", "IOLOOP_TRACE", "IOLOOP_RECORD")},
        figures);
}

static void compare(const char *title, const char *unit, const char *work, const char *size,
                    int rounds) {
    static const char *const loops[] = {"ours", "libev", "libuv", "libevent"};
    struct contest contest = {.title = title, .units = {unit}, .run = run_loop, .rounds = rounds};
    for (size_t i = 0; i < COUNT_OF(loops); i++) {
        const char *program = bin_path(format("loop_%s", loops[i]));
        contest_enter(&contest, loops[i], file_exists(program) ? program : NULL, ARGS(work, size));
    }
    if (is_listed(words_of("turns wake lateness drift"), work))
        contest_enter(&contest, "Tornado", find_python_with_tornado(),
                      ARGS(WITH_TORNADO, work, size));
    contest_hold(&contest);
}

void bench_chain(void) {
    compare("event chain, 1,000 socket pairs", "ns an event", "chain", "1000", 21);
    compare("event chain, 8,000 socket pairs", "ns an event", "chain", "8000", 21);
}

void bench_timeouts(void) {
    compare("1M timeouts, add then remove", "ns each", "add-remove", "1000000", 7);
    compare("1M timeouts, add then run", "ns each", "add-run", "1000000", 7);
    compare("re-arm, with 100,000 live", "ns each", "rearm", "100000", 11);
    compare("memory for a timeout", "bytes", "memory", "1000000", 3);
}

void bench_callbacks(void) {
    compare("a batch of 1M callbacks", "ns each", "batch", "1000000", 11);
    compare("a chain of callbacks, one a turn", "ns each", "turns", "200000", 11);
}

void bench_wake(void) {
    compare("wake-up from another thread", "µs a round trip", "wake", "5000", 15);
}

void bench_punctuality(void) {
    compare("lateness of a 250 µs timeout", "µs", "lateness", "300", 5);
    compare("drift of a 10 ms periodic, 200 ticks", "ms", "drift", "200", 3);
}

static void run_on_backend(const struct entrant *entrant, double figures[FIGURES_MAX]) {
    run_for_figures((struct command){.program = entrant->program,
                                     .args = entrant->args.items,
                                     .env = ARGS(format("IOLOOP_BACKEND=%s", entrant->name))},
                    figures);
}

void bench_backends(void) {
    enum { SELECT_MAX = 1000 };
    struct plot plot = {.title = "What one event costs, as idle descriptors grow",
                        .across = "idle descriptors"};
    for (size_t step = 0; step < STEPS; step++) {
        struct contest *contest = &plot.contests[step];
        const char *size = format("%d", step_size(step)), *program = bin_path("loop_ours");
        *contest = (struct contest){.title = format("%s idle descriptors", step_label(step)),
                                    .units = {"µs an event"},
                                    .run = run_on_backend,
                                    .rounds = 7};
        contest_enter(contest, "epoll", program, ARGS("idle", size));
        contest_enter(contest, "poll", program, ARGS("idle", size));
        if (step_size(step) <= SELECT_MAX)
            contest_enter(contest, "select", program, ARGS("idle", size));
        contest_hold(contest);
    }
    if (svg_folder)
        plot_write(&plot, format("%s/backends.svg", svg_folder));
}
