/* Exercise 1.3, another way: each URL is on the heap, and it refuses other schemes by itself. */
#include "redirects.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static char *joined(const char *url, size_t kept, const char *between, const char *location) {
    size_t size = kept + strlen(between) + strlen(location) + 1;
    char *next = malloc(size);
    if (next)
        snprintf(next, size, "%.*s%s%s", (int)kept, url, between, location);
    return next;
}

static char *resolve(const char *url, const char *location) {
    size_t host_end = 7 + strcspn(url + 7, "/?"), folder_end = host_end;
    for (size_t i = host_end; url[i] && url[i] != '?'; i++)
        folder_end = url[i] == '/' ? i : folder_end;
    if (location[strcspn(location, ":/?")] == ':')
        return strdup(location);
    if (location[0] == '/')
        return joined(url, location[1] == '/' ? strlen("http:") : host_end, "", location);
    return joined(url, folder_end, "/", location);
}

int get_following(struct page *page, const char *url) {
    char location[PAGE_MAX], *owned = NULL;
    int result = (int)page_get(page, url, "");
    for (int followed = 0; result == STATUS_OK; followed++) {
        int code = page->code;
        if (code < 301 || code > 308 || (code > 303 && code < 307) ||
            !page_header(page, "Location", location))
            break;
        char *next = resolve(url, location);
        free(owned);
        url = owned = next;
        result = followed == REDIRECTS_MAX             ? TOO_MANY_REDIRECTS
                 : !url                                ? STATUS_NO_MEMORY
                 : strncasecmp(url, "http://", 7) != 0 ? STATUS_NOT_HTTP
                                                       : (int)page_get(page, url, "");
    }
    free(owned);
    return result;
}
