/* Tests under_valgrind: each planted fault must fail, and for the right reason. */
#include "kit.h"

#include <signal.h>
#include <stdio.h>

static const struct plant {
    const char *faults[3];
    int exit_code;
    const char *report;
} plants[] = {
    {{"exec"}, 0, ""},
    {{"die"}, 128 + SIGTERM, ""},
    {{"exec", "lose"}, 1, "definitely lost"},
    {{"keep", "die"}, 1, "still reachable"},
    {{"overrun", "exec"}, 1, "Invalid write"},
    {{"open"}, 1, "Open file descriptor 4: /dev/null"},
    {{"open", "exec"}, 1, "inherited from parent"},
};

static void test_lookup_excuse(void) {
    const char *log = "==7== 376 bytes in 1 blocks are still reachable in loss record 1 of 1\n"
                      "==7==    at 0x48417B4: malloc (vg_replace_malloc.c:381)\n"
                      "==7==    by 0x10B491: lookup_start_named (lookup.c:86)\n"
                      "==7== \n";
    expect_true(!valgrind_find_fault(log, (struct excuses){.lookup_unfinished = true}),
                "a lookup's block to be excused while its thread is running", NULL);
    expect_true(valgrind_find_fault(log, (struct excuses){.died_by_signal = true}),
                "it to be a fault otherwise", NULL);
}

int main(void) {
    test_lookup_excuse();
    for (const struct plant *plant = plants; plant < plants + COUNT_OF(plants); plant++) {
        struct process *run = process_run((struct command){
            .program = bin_path("under_valgrind"),
            .args = ARGS(bin_path("planted_fault"), plant->faults[0], plant->faults[1]),
            .watchdog = 10 * WATCHDOG_SECONDS,
            .is_tool = true,
        });
        if (run->exit_code == EXIT_SKIP) {
            fputs(run->out.data, stdout);
            return EXIT_SKIP;
        }
        expect_exit(run, plant->exit_code, NULL);
        expect_contains("the report", run->out.data, plant->report, NULL);
    }
    return 0;
}
