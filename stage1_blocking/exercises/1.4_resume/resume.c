/* Exercise 1.4. README.md has the task. */
#include "resume.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int download(struct file *file, const char *url) {
    struct page page;
    enum status status = page_get(&page, url, "");
    if (status != STATUS_OK && status != STATUS_CUT_SHORT)
        return (int)status;
    if (page.code != 200)
        return DOWNLOAD_REFUSED;
    memcpy(file->bytes, page.body, page.body_size);
    file->size = page.body_size;
    return (int)status;
}
