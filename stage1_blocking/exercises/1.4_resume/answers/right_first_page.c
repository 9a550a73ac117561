/* Exercise 1.4, another way: it keeps the latest 200 whole, adds each 206 to that page's body, and
 * fills in the file only at the end. */
#include "resume.h"

#include <stdio.h>
#include <string.h>

int download(struct file *file, const char *url) {
    struct page kept = {0}, page;
    for (int i = 0; i < REQUESTS_MAX; i++) {
        char headers[512] = "", value[PAGE_MAX];
        if (kept.body_size > 0) {
            int used = snprintf(headers, 64, "Range: bytes=%zu-\r\n", kept.body_size);
            if (page_header(&kept, "ETag", value))
                snprintf(headers + used, 256, "If-Range: %.200s\r\n", value);
        }
        enum status status = page_get(&page, url, headers);
        if (status != STATUS_OK && status != STATUS_CUT_SHORT)
            return (int)status;
        size_t from;
        if (page.code == 200) {
            kept = page;
        } else if (page.code != 206) {
            return DOWNLOAD_REFUSED;
        } else if (page_header(&page, "Content-Range", value) &&
                   sscanf(value, "bytes %zu-", &from) == 1 && from == kept.body_size) {
            memcpy(kept.body + from, page.body, page.body_size);
            kept.body_size += page.body_size;
        } else {
            return STATUS_MALFORMED;
        }
        if (status == STATUS_OK) {
            memcpy(file->bytes, kept.body, kept.body_size);
            file->size = kept.body_size;
            return STATUS_OK;
        }
    }
    return STATUS_CUT_SHORT;
}
