/* Tests the tour from outside. How long a bar is depends on the machine, so this
 * looks only at what is there. */
#include "kit.h"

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

int main(void) {
    test_tour();
    return 0;
}
