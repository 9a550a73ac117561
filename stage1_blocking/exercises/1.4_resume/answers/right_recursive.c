/* Exercise 1.4, another way: each request is one call, and the ETag is kept as a header line. */
#include "resume.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int request(struct file *file, const char *url, const char *if_range, int left) {
    char headers[300] = "", value[PAGE_MAX], line[256] = "";
    if (file->size > 0)
        snprintf(headers, sizeof headers, "%srange: bytes=%zu-\r\n", if_range, file->size);
    struct page page;
    enum status status = page_get(&page, url, headers);
    if (status != STATUS_OK && status != STATUS_CUT_SHORT)
        return (int)status;
    switch (page.code) {
    case 200:
        file->size = 0;
        if (page_header(&page, "ETag", value))
            snprintf(line, sizeof line, "if-range: %.200s\r\n", value);
        if_range = line;
        break;
    case 206:
        if (file->size == 0 || !page_header(&page, "Content-Range", value) ||
            strncmp(value, "bytes ", 6) != 0 || strtoul(value + 6, NULL, 10) != file->size)
            return STATUS_MALFORMED;
        break;
    default:
        return DOWNLOAD_REFUSED;
    }
    for (size_t i = 0; i < page.body_size; i++)
        file->bytes[file->size++] = page.body[i];
    return status == STATUS_OK || left == 1 ? (int)status : request(file, url, if_range, left - 1);
}

int download(struct file *file, const char *url) {
    file->size = 0;
    return request(file, url, "", REQUESTS_MAX);
}
