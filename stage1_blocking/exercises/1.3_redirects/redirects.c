/* Exercise 1.3. README.md has the task. */
#include "redirects.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

int get_following(struct page *page, const char *url) {
    return (int)page_get(page, url, "");
}
