/* Tests docs_tool on a small checkout of its own: each way for a page to go wrong must be seen. */
#include "kit.h"

#include <stdio.h>

static const char source[] = "static int other(void) {\n    return 0;\n}\n\n"
                             "int answer(void) {\n    return 42;\n}\n";
static const char empty_page[] = "# A page\n\n[here](#a-page) and [there](../README.md)\n\n"
                                 "<!-- snippet: docs/code.c answer -->\n```c\n```\n\n"
                                 "<!-- run -->\n```console\n$ cat docs/words\n```\n";

static void expect_verdict(const char *option, int code, const char *message) {
    struct process *run =
        process_run((struct command){.program = bin_path("docs_tool"),
                                     .args = ARGS("--root", temp_dir(), option, "docs/page.md"),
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
    expect_verdict("--", code, message);
    temp_file(name, text);
}

int main(void) {
    temp_folder("docs");
    temp_file("README.md", "# Top\n");
    temp_file("docs/code.c", source);
    temp_file("docs/words", "3 requests took 12 ms\n");
    const char *page = temp_file("docs/page.md", empty_page);

    expect_verdict("--", 1, "docs/page.md");
    expect_verdict("--refresh", 0, "refreshed");
    expect_contains("the page", file_text(page), "```c\nint answer(void) {\n    return 42;\n}\n```",
                    NULL);
    expect_verdict("--", 0, "");

    try_change("docs/code.c", "42", "43", 1, "build the target docs");
    try_change("docs/code.c", "answer", "renamed", 1, "answer");
    try_change("docs/code.c", "return 0", "return 1", 0, "");
    try_change("docs/words", "3 requests", "4 requests", 1, "the output has changed");
    try_change("docs/words", "12 ms", "99 ms", 0, "");
    try_change("docs/page.md", "README.md", "GONE.md", 1, "GONE.md");
    try_change("docs/page.md", "#a-page", "#no-page", 1, "no-page");
    try_change("docs/page.md", "<!-- run -->", "<!-- run: loose, needs no-such-program -->",
               EXIT_SKIP, "no-such-program");
    puts("ok");
    return 0;
}
