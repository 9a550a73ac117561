/* Exercise 1.3, another way: it splits the URL into its host and path, and calls itself. */
#include "redirects.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static void resolve(char *next, size_t size, const char *url, const char *location) {
    char host[1000] = "", path[1000] = "/";
    sscanf(url + strlen("http://"), "%999[^/?]%999[^?]", host, path);
    *strrchr(path, '/') = '\0';
    const char *mark = strpbrk(location, ":/?");
    if (mark && *mark == ':')
        snprintf(next, size, "%s", location);
    else if (location[0] == '/' && location[1] == '/')
        snprintf(next, size, "http:%s", location);
    else if (location[0] == '/')
        snprintf(next, size, "http://%s%s", host, location);
    else
        snprintf(next, size, "http://%s%s/%s", host, path, location);
}

static int follow(struct page *page, const char *url, int left) {
    enum status status = page_get(page, url, "");
    if (status != STATUS_OK)
        return (int)status;
    char location[PAGE_MAX], next[1000];
    int code = page->code;
    bool moves = code == 301 || code == 302 || code == 303 || code == 307 || code == 308;
    if (!moves || !page_header(page, "location", location))
        return STATUS_OK;
    if (left == 0)
        return TOO_MANY_REDIRECTS;
    resolve(next, sizeof next, url, location);
    return follow(page, next, left - 1);
}

int get_following(struct page *page, const char *url) {
    return follow(page, url, REDIRECTS_MAX);
}
