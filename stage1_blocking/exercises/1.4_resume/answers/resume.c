/* `Range` is a request, and not an order. A server is free to ignore it, so only the status code
 * says what the body is. A client that appends whatever comes makes a file that has the wrong
 * bytes and no error.
 *
 * `If-Range` prevents a second fault. Without it, a file that changes between two requests is
 * joined from two versions. Any code that retries must check in some such way that what it began
 * with has not changed. */
#include "resume.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static bool continues(const struct page *page, const struct file *file) {
    char range[PAGE_MAX], wanted[32];
    snprintf(wanted, sizeof wanted, "bytes %zu-", file->size);
    return page_header(page, "Content-Range", range) &&
           strncmp(range, wanted, strlen(wanted)) == 0 && page->body_size <= PAGE_MAX - file->size;
}

static enum status get_the_rest(struct page *page, const char *url, size_t have, const char *etag) {
    char headers[2 * PAGE_MAX] = "";
    if (have > 0 && *etag)
        snprintf(headers, sizeof headers, "Range: bytes=%zu-\r\nIf-Range: %s\r\n", have, etag);
    else if (have > 0)
        snprintf(headers, sizeof headers, "Range: bytes=%zu-\r\n", have);
    return page_get(page, url, headers);
}

int download(struct file *file, const char *url) {
    char etag[PAGE_MAX] = "";
    enum status status = STATUS_CUT_SHORT;
    file->size = 0;
    for (int requests = 0; status == STATUS_CUT_SHORT && requests < REQUESTS_MAX; requests++) {
        struct page page;
        status = get_the_rest(&page, url, file->size, etag);
        if (status != STATUS_OK && status != STATUS_CUT_SHORT)
            break;
        if (page.code == 200) {
            file->size = 0;
            if (!page_header(&page, "ETag", etag))
                etag[0] = '\0';
        } else if (page.code != 206) {
            return DOWNLOAD_REFUSED;
        } else if (!continues(&page, file)) {
            return STATUS_MALFORMED;
        }
        memcpy(file->bytes + file->size, page.body, page.body_size);
        file->size += page.body_size;
    }
    return (int)status;
}
