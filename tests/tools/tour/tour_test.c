/* Tests the tour and the playground from outside. How long a bar is depends on the machine, so this
 * looks only at what is there. */
#include "kit.h"

#include <signal.h>
#include <string.h>

static void test_tour(void) {
    const char *folder = temp_path("my figures");
    struct process *run = process_run((struct command){.program = bin_path("tour"),
                                                       .args = ARGS("--svg", folder),
                                                       .env = ARGS("LC_ALL=C"),
                                                       .watchdog = 4 * WATCHDOG_SECONDS});
    expect_exit(run, 0, NULL);
    for (const char *stage = TOUR_STAGES; *stage; stage++) {
        expect_contains("the tour", run->out.data, format("  $ stage%c_", *stage), NULL);
        const char *figure = file_text(format("%s/timeline%c.svg", folder, *stage));
        expect_contains("a figure", figure, format("<title>Stage %c", *stage), NULL);
        expect_between("its number of bars", occurrences(figure, "<rect x="), 2 + 4, 100, NULL);
    }
    expect_contains("the overview", file_text(format("%s/timeline.svg", folder)), "</svg>", NULL);
    expect_contains("the tour", run->out.data, "\nslow-url-first ", "the table is missing");
    expect_lacks("the tour", run->out.data, "\033", "colour is only for a terminal");
}

static struct process *play(const char *const *args) {
    return process_start((struct command){.program = bin_path("playground"), .args = args});
}

static void test_playground(void) {
    const char *program = stage_program(TOUR_STAGES[0] - '0');
    struct process *run = play(ARGS(program, "{}/a", "$SERVER/b", "{}/truncate"));
    expect_exit(run, 18, "the playground's exit code is the command's");
    expect_text("the output", run->out.data, "/a\n/b\nhalf\n", NULL);

    if (lookups_can_be_faked(program)) {
        run = play(ARGS(program, "slow-1.test/c"));
        expect_exit(run, 0, "a name in .test needs no port");
        expect_text("the output", run->out.data, "/c\n", NULL);
    }

    struct process *serving = play(NULL);
    process_await_out(serving, "any other path", 1, NULL);
    const char *base = strstr(serving->out.data, "http://");
    expect_true(base, "the playground to print its URL", NULL);
    run = process_run((struct command){
        .program = program, .args = ARGS(format("%.*s/d", (int)strcspn(base, " "), base))});
    expect_text("the output", run->out.data, "/d\n", NULL);
    process_stop(serving, SIGINT);
}

int main(void) {
    test_playground();
    test_tour();
    return 0;
}
