/* Tests docs_tool on a small checkout of its own: each way for a page to go wrong must be seen. */
#include "kit.h"

#include <stdio.h>

static const char source[] = "static int other(void) {\n    return 0;\n}\n\n"
                             "int answer(void) {\n    return 42;\n}\n";
static const char empty_page[] = "# A page\n\n[here](#a-page) and [there](../README.md)\n\n"
                                 "<!-- snippet: docs/code.c answer -->\n```c\n```\n\n"
                                 "<!-- run -->\n```console\n$ cat docs/words\n```\n";

static void expect_result(const char *option, int code, const char *message) {
    struct process *run = process_run(
        (struct command){.program = bin_path("docs_tool"),
                         .args = ARGS("--root", temp_dir(), option, "docs/page.md"),
                         .env = ARGS("HARNESS_TIME_SCALE"), /* which widens the tolerance */
                         .watchdog = 4 * WATCHDOG_SECONDS,
                         .is_tool = true});
    expect_exit(run, code, NULL);
    expect_contains("what it says", format("%s%s", buffer_text(&run->out), buffer_text(&run->err)),
                    message, NULL);
}

/* Makes one change, checks the page, and puts the file back. */
static void try_change(const char *name, const char *part, const char *by, int code,
                       const char *message) {
    expect_case("'%s' in place of '%s'", by, part);
    const char *text = file_text(temp_path(name));
    expect_contains(name, text, part, NULL);
    temp_file(name, replaced(text, part, by));
    expect_result("--", code, message);
    temp_file(name, text);
}

static void test_changes(void) {
    temp_file("README.md", "# Top\n");
    temp_file("docs/code.c", source);
    temp_file("docs/words", "3 requests took 12 ms\n");
    const char *page = temp_file("docs/page.md", empty_page);

    expect_result("--", 1, "docs/page.md");
    expect_result("--refresh", 0, "refreshed");
    expect_contains("the page", file_text(page), "```c\nint answer(void) {\n    return 42;\n}\n```",
                    NULL);
    expect_result("--", 0, "");

    try_change("docs/code.c", "42", "43", 1, "build the target docs");
    try_change("docs/code.c", "answer", "renamed", 1, "answer");
    try_change("docs/code.c", "return 0", "return 1", 0, "");
    try_change("docs/words", "3 requests", "4 requests", 1, "the output has changed");
    try_change("docs/words", "12 ms", "19 ms", 0, "");
    try_change("docs/page.md", "README.md", "GONE.md", 1, "GONE.md");
    try_change("docs/page.md", "#a-page", "#no-page", 1, "no-page");
    try_change("docs/page.md", "<!-- run -->", "<!-- run: loose, needs no-such-program -->",
               EXIT_SKIP, "no-such-program");
}

static void test_predictions(void) {
    const char *page = temp_file("docs/page.md", "<!-- predict -->\n```sh\n```\n\n"
                                                 "<!-- run -->\n```console\n$ echo a\na\n```\n");
    expect_result("--", 1, "not the next block's commands");
    expect_result("--refresh", 0, "refreshed");
    expect_contains("the page", file_text(page), "```sh\necho a\n```", NULL);
    expect_result("--", 0, "");
    try_change("docs/page.md", "<!-- run -->\n```console", "```text", 1, "a console block");
}

/* ---- Diffs ---- */

static void try_diff(const char *names, const char *expected) {
    expect_case("the diff of '%s'", names);
    const char *start = format("<!-- diff: docs/old.c docs/new.c %s -->\n```diff\n", names);
    const char *page = temp_file("docs/page.md", format("%s```\n", start));
    expect_result("--", 1, "stale");
    expect_result("--refresh", 0, "refreshed");
    expect_text("the page", file_text(page), format("%s%s```\n", start, expected), NULL);
    expect_result("--", 0, "");
}

static void test_diffs(void) {
    temp_file("docs/old.c", "int gone;\n\nint f(void) {\n    a();\n\n    b();\n}\n");
    temp_file("docs/new.c", "int added;\n\nint f(void) {\n    a();\n\n    c();\n}\n");
    const char *f = " int f(void) {\n     a();\n\n-    b();\n+    c();\n }\n";
    try_diff("", format("-int gone;\n+int added;\n\n%s", f));
    try_diff("added..f", format("+int added;\n+\n%s", f));
    try_diff("gone added", "-int gone;\n\n+int added;\n");
    try_diff("f", f);
    try_change("docs/old.c", "b()", "c()", 1, "stale");
    try_change("docs/page.md", "new.c f", "new.c g", 1, "has no g");
    try_change("docs/page.md", " docs/new.c f", "", 1, "no such file");
    try_change("docs/page.md", "```diff", "```c", 1, "only a diff block");
}

/* ---- Times ---- */

/* Writes a page whose command prints each of `runs` in turn, and after that the last again. */
static const char *page_with_runs(const char *options, const char *shown, const char *const *runs) {
    expect_case("the page shows '%s', and the first run prints '%s'", shown, runs[0]);
    remove_tree(temp_path("docs/runs"));
    temp_folder("docs/runs");
    for (int i = 0; runs[i]; i++)
        temp_file(format("docs/runs/%d", i), format("%s\n", runs[i]));
    return temp_file("docs/page.md",
                     format("<!-- run%s -->\n```console\n"
                            "$ set docs/runs/*; cat $1; test $# = 1 || rm $1\n%s\n```\n",
                            options, shown));
}

static void try_runs(const char *options, const char *shown, const char *const *runs, int code) {
    page_with_runs(options, shown, runs);
    expect_result("--", code, code ? "has changed" : "");
}

static void test_kinds_of_time(void) {
    static const struct {
        const char *shown, *close, *wrong;
    } cases[] = {
        {"100 ms 200 ms 300 ms", "108 ms 220 ms 330 ms", "100 ms 230 ms 360 ms"},
        {"200\t7\t0\ta\nERR\t7\t1000\tb", "200\t7\t9\ta\nERR\t7\t1040\tb",
         "200\t7\t1000\ta\nERR\t7\t0\tb"},
        {"2026-01-02T03:04:05Z\t1\t200\t7\t300\ta\tok",
         "2027-11-12T13:14:15.678+01:00\t1\t200\t7\t310\ta\tok",
         "2026-01-02T03:04:05Z\t1\t200\t7\t0\ta\tok"},
        {"trace 300.4 ms turn 1 woke after 300.2 ms: fd 7",
         "trace 311.0 ms turn 1 woke after 290.9 ms: fd 6",
         "trace 300.4 ms turn 1 woke after 0.2 ms: fd 7"},
        {"real 1.00\nuser 0.00\nsys 0.00", "real 1.03\nuser 0.50\nsys 0.70",
         "real 2.00\nuser 0.00\nsys 0.00"},
        {"  503 ms  200 7 500 a", "  515 ms  200 7 501 a", "  503 ms  200 7 0 a"},
        {"playground: took 1003 ms", "playground: took 998 ms", "playground: took 3 ms"},
        {"it took 0.50 s", "it took 0.51 s", "it took 0.90 s"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        try_runs("", cases[i].shown, ARGS(cases[i].close), 0);
        try_runs("", cases[i].shown, ARGS(cases[i].wrong), 1);
        try_runs("", cases[i].wrong, ARGS(cases[i].shown), 1);
    }
    try_runs(": loose", "0 ms", ARGS("1000 ms"), 0);
    try_runs(": unordered", "a 0 ms\na 900 ms", ARGS("a 901 ms\na 1 ms"), 0);
    try_runs(": unordered", "a 0 ms\nb 900 ms", ARGS("b 0 ms\na 900 ms"), 1);
    try_runs("", "...\na 200 ms\n...", ARGS("a 100 ms\na 200 ms\na 300 ms"), 0);
    try_runs("", "...\na 500 ms\n...", ARGS("a 100 ms\na 200 ms\na 300 ms"), 1);
    try_runs("", "open a selector on epoll", ARGS("open a selector on kqueue"), 0);
}

static void test_busy_machine(void) {
    /* No run has both times right, but each time is right in some run. */
    try_runs("", "100 ms 200 ms", ARGS("400 ms 500 ms", "100 ms 290 ms", "180 ms 200 ms"), 0);
    try_runs("", "a\nb", ARGS("b\na", "a\nb"), 0);
    try_runs("", "trace wait up to 700 ms",
             ARGS("trace wait up to 600 ms", "trace wait up to 610 ms", "trace wait up to 699 ms",
                  "other"),
             0);
    /* One late run does not make a wrong page right. */
    try_runs("", "360 ms", ARGS("300 ms", "360 ms", "300 ms"), 1);

    const char *page = page_with_runs("", "", ARGS("390 ms", "310 ms", "300 ms", "450 ms"));
    expect_result("--refresh", 0, "refreshed");
    expect_contains("the page", file_text(page), "\n300 ms\n", "a refresh shows the quickest run");
}

static void test_slow_lines(void) {
    const char *slow = "trace 300 ms turn 1 SLOW f held the loop for 300 ms";
    try_runs("", slow, ARGS(""), 1);
    try_runs("", "", ARGS(slow), 1);
    expect_result("--refresh", 0, "refreshed");
    expect_contains("the page", file_text(temp_path("docs/page.md")), slow, NULL);
    try_runs("", "a", ARGS(format("a\n%s", slow), "a"), 0); /* a busy machine caused this one */
}

/* ---- Commands ---- */

static void test_comments(void) {
    const char *const refused[] = {"```sh\nls # all\n```\n", "```bash\n# list\nls\n```\n",
                                   "```sh\nls \\\n  -l\t# long\n```\n",
                                   "<!-- run -->\n```console\n$ true # it's so\n```\n"};
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        expect_case("%s", refused[i]);
        temp_file("docs/page.md", refused[i]);
        expect_result("--", 1, "# comment");
    }
    temp_file("docs/page.md", "```sh\necho 'a\n # b' \"c # d\" $# e#f \\#\n```\n"
                              "```sh\n#!/bin/sh\nls # a script\n```\n"
                              "<!-- run -->\n```console\n$ echo 'ran #1'\nran #1\n```\n");
    expect_result("--", 0, "");
}

/* Two blocks run at once, and each builds its own program under the same name. */
static void test_broken_copies(void) {
    expect_case("broken copies");
    temp_file("docs/mini.c", "#include <stdio.h>\nint main(void) { puts(\"right\"); }\n");
    const char *page = "";
    for (int i = 0; i < 2; i++)
        page = format(
            "%s<!-- run -->\n```console\n"
            "$ ls \"$TMPDIR\"; touch \"$TMPDIR/mine\"; set -C\n"
            "$ sed 's/right/wrong%d/' docs/mini.c > broken.c && cc broken.c -o broken -pthread\n"
            "$ build/bin/playground ./broken\nwrong%d\n```\n",
            page, i, i);
    temp_file("docs/page.md", page);
    expect_result("--", find_on_path("cc") ? 0 : EXIT_SKIP, "");
    expect_true(!file_exists(temp_path("broken.c")), "the checkout to be left alone", NULL);
}

int main(void) {
    temp_folder("docs");
    test_changes();
    test_predictions();
    test_diffs();
    test_kinds_of_time();
    test_busy_machine();
    test_slow_lines();
    test_comments();
    test_broken_copies();
    puts("ok");
    return 0;
}
