/* A Markdown page, and the blocks in it whose contents come from somewhere else. */
#ifndef DOCS_PAGE_H
#define DOCS_PAGE_H

#include "kit.h"

enum block_kind {
    SNIPPET, /* a fenced block under <!-- snippet: FILE NAMES --> */
    DIFF,    /* a diff block under <!-- diff: OLD NEW NAMES --> */
    CONSOLE, /* a console block under <!-- run --> */
    PREDICT, /* an sh block under <!-- predict -->: the next console block without its output */
    OUTPUT,  /* the Markdown from <!-- output: COMMAND --> to <!-- end --> */
};

struct block {
    enum block_kind kind;
    const char *argument;    /* what follows "snippet:", "diff:" or "output:" */
    const char *options;     /* what follows "run:" */
    const char *indent;      /* of its fence, as in a list */
    size_t first, end;       /* the page's lines that it holds */
    struct args body;        /* those lines without the indent */
    struct args replacement; /* what it should hold, if is_stale */
    bool is_stale;
    struct block *next;
};

struct page {
    const char *root; /* the top of the checkout */
    const char *name; /* from there */
    struct args lines;
    struct args prose; /* the same lines, but empty in a fenced block */
    struct block *blocks;
    bool is_refreshing, is_quiet;
    int problems, skips;
};

/* Fills in a page that has its root and name. */
void page_read(struct page *page);

/* Lines count from 0 here, and from 1 in the message. */
void page_problem(struct page *page, size_t line, const char *pattern, ...) PRINTF_LIKE(3, 4);
void page_skip(struct page *page, const struct block *block, const char *reason);

/* The block should hold `replacement`. Unless the page is being refreshed, that is a problem. */
void page_stale(struct page *page, struct block *block, struct args replacement, const char *why);

/* Writes the page with its replacements, if it has any. */
void page_write(struct page *page);

/* The three things that can go out of date on a page: see snippets.c, links.c and commands.c. A
 * block of commands is slow if its `run` comment says so. */
enum pace { QUICK = 1, SLOW = 2 };

void check_snippets(struct page *page);
void check_links(struct page *page);
void check_commands(struct page *page, unsigned paces);

#endif
