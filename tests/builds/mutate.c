/* Tests the tests. It makes each bug in a list, in a copy of the project, and shows that the test
 * which the list names passes without the bug and fails with it.
 *
 * The lists are in mutants/, and edits.h has their format. A ! line names the test that must catch
 * the bug, as Linux names it, and then the target to build for that test. */
#include "rebuild.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Many bugs are hangs, so the watchdogs are short. */
static struct process *run_test(const char *test) {
    const char *setting = format("HARNESS_TIME_SCALE=%f", scaled(0.3));
    return run_ctest(ARGS("-C", "full", "-R", format("^%s$", test)), ARGS(setting));
}

static bool is_caught(const struct edit *bug, const char *copy) {
    struct args words = words_of(bug->catcher); /* the test, and the target that it runs */
    expect_case("%s", bug->name);
    expect_true(bug->file && words.count == 2, "a file, a test and a target", NULL);
    const char *test = words.items[0], *path = format("%s/%s", copy, bug->file);
    const char *right = file_text(path), *wrong = edit_apply(bug, right);

    build(words.items[1]);
    expect_contains("CTest's report without the bug", run_test(test)->out.data, " Passed ", NULL);
    file_write(path, wrong, strlen(wrong));
    build(words.items[1]);
    bool caught = run_test(test)->exit_code != 0;
    file_write(path, right, strlen(right));
    build(words.items[1]); /* a later test may run this program without building it */

    printf("%-7s %-62s %s\n", caught ? "caught" : "MISSED", bug->name, test);
    fflush(stdout);
    return caught;
}

int main(int argc, char **argv) {
    if (argc < 2 || *argv[1] == '-') {
        fputs("Usage: mutate LIST...\nTry each bug in the lists, or only those whose name has the "
              "words in MUTANTS.\n",
              stderr);
        return 2;
    }
    const char *words = getenv("MUTANTS");
    printf("Building a copy of the project...\n");
    fflush(stdout);
    const char *copy = copy_project();
    configure(copy, NULL);
    build("all");

    int caught = 0, count = 0;
    for (char **list = argv + 1; *list; list++) {
        for (const struct edit *bug = edits_read(*list); bug; bug = bug->next) {
            if (!words || strstr(bug->name, words)) {
                caught += is_caught(bug, copy);
                count++;
            }
        }
    }
    printf("%d of %d bugs were caught\n", caught, count);
    return count > 0 && caught == count ? EXIT_SUCCESS : EXIT_FAILURE;
}
