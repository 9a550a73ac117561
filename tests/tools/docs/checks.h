/* The three things that can go out of date on a page. Each reports through page.h. */
#ifndef DOCS_CHECKS_H
#define DOCS_CHECKS_H

#include "page.h"

enum pace { QUICK = 1, SLOW = 2 }; /* a block is slow if its `run` comment says so */

void check_snippets(struct page *page);
void check_links(struct page *page);
void check_commands(struct page *page, unsigned paces);

#endif
