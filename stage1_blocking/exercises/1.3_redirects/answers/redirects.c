/* A `Location` is a *reference*, like a link in a page, and means something only beside the URL
 * that it came from. RFC 3986, section 5, has the full rules.
 *
 * It is also a stranger telling your program where to connect. So a real client limits the
 * number of hops, refuses schemes that it does not expect, and does not send one host's password
 * to another. */
#include "redirects.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static bool is_redirect(int code) {
    return (code >= 301 && code <= 303) || code == 307 || code == 308;
}

static bool has_scheme(const char *location) {
    return location[strcspn(location, ":/?")] == ':';
}

/* Keeps the parts of `url` that the location does not give, and puts the location after them. */
static void move_to(char url[PAGE_MAX], const char *location) {
    size_t kept = strlen("http://") + strcspn(url + strlen("http://"), "/?");
    if (has_scheme(location)) {
        kept = 0;
    } else if (strncmp(location, "//", 2) == 0) {
        kept = strlen("http:");
    } else if (location[0] != '/') {
        url[strcspn(url, "?")] = '\0';
        kept = url[kept] ? (size_t)(strrchr(url, '/') - url) : kept;
        url[kept++] = '/';
    }
    snprintf(url + kept, PAGE_MAX - kept, "%s", location);
}

int get_following(struct page *page, const char *url) {
    char current[PAGE_MAX], location[PAGE_MAX];
    snprintf(current, sizeof current, "%.1000s", url);
    for (int followed = 0; followed <= REDIRECTS_MAX; followed++) {
        enum status status = page_get(page, current, "");
        if (status != STATUS_OK || !is_redirect(page->code) ||
            !page_header(page, "Location", location))
            return (int)status;
        move_to(current, location);
    }
    return TOO_MANY_REDIRECTS;
}
