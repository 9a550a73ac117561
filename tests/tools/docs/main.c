/* Checks that Markdown pages are still true, or makes them so. docs/contributing.md has the syntax.
 */
#include "page.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXIT_USAGE = 2 };

static void print_help(FILE *stream) {
    fprintf(stream,
            "Usage: docs_tool [OPTION]... PAGE...\n"
            "Check the snippets, diffs, links and commands of each Markdown PAGE, which is named\n"
            "from the top of the checkout.\n\n"
            "  --refresh    rewrite the blocks that are out of date, slow ones too\n"
            "  --slow       run the commands marked slow, in place of the others\n"
            "  --root DIR   the top of the checkout, if not the one this was built from\n\n"
            "Exit code: 0 all is true, 1 something is not, 2 usage, 77 a block was skipped.\n");
}

static void check_page(struct page *page, unsigned paces) {
    expect_set_title(page->name);
    page_read(page);
    check_snippets(page);
    check_links(page);
    check_commands(page, paces);
    if (page->is_refreshing)
        page_write(page);
}

int main(int argc, char **argv) {
    static const struct option options[] = {{"refresh", no_argument, NULL, 'r'},
                                            {"slow", no_argument, NULL, 's'},
                                            {"root", required_argument, NULL, 'd'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    struct page settings = {.root = DOCS_ROOT};
    unsigned paces = QUICK;
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (option == 'r') {
            settings.is_refreshing = true;
        } else if (option == 's') {
            paces = SLOW;
        } else if (option == 'd') {
            settings.root = realpath(optarg, arena_alloc(PATH_MAX));
            must(settings.root != NULL, optarg);
        } else {
            print_help(option == 'h' ? stdout : stderr);
            return option == 'h' ? EXIT_SUCCESS : EXIT_USAGE;
        }
    }
    if (optind == argc) {
        print_help(stderr);
        return EXIT_USAGE;
    }

    int problems = 0, skips = 0;
    for (int i = optind; i < argc; i++) {
        struct page page = settings;
        page.name = argv[i];
        check_page(&page, page.is_refreshing ? QUICK | SLOW : paces);
        problems += page.problems;
        skips += page.skips;
    }
    if (problems > 0)
        return EXIT_FAILURE;
    return skips > 0 && !settings.is_refreshing ? EXIT_SKIP : EXIT_SUCCESS;
}
