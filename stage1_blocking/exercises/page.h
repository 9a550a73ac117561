/* One blocking GET, for exercises 1.3 and 1.4. */
#ifndef EXERCISE_PAGE_H
#define EXERCISE_PAGE_H

#include "status.h"

#include <stddef.h>

enum { PAGE_MAX = 4096 };

/* Whatever does not fit is dropped. Both arrays end with a NUL. */
struct page {
    int code; /* the HTTP status code, or 0 if none came */
    char head[PAGE_MAX + 1], body[PAGE_MAX + 1];
    size_t body_size;
};

/* Sends one request, and fills in `page` with all that arrives, even if it then fails. `headers` is
 * "" or extra lines for the request, each ending in "\r\n". Returns STATUS_OK for any complete
 * reply, STATUS_CUT_SHORT if the server closed too soon, or another failure from status.h. */
enum status page_get(struct page *page, const char *url, const char *headers);

/* Copies a header's value, without the blanks round it. Returns `value`, or NULL if there is no
 * such header. The case of the name does not matter. */
char *page_header(const struct page *page, const char *name, char value[PAGE_MAX]);

#endif
