/* Drives stage 1's fetch with a transfer whose reply goes to memory, and not to the output. */
#include "page.h"

#include "blocking_fetch.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static void keep(enum response_part part, const char *bytes, size_t size, void *arg) {
    struct page *page = arg;
    size_t used = part == RESPONSE_HEAD ? strlen(page->head) : page->body_size;
    size = size < PAGE_MAX - used ? size : PAGE_MAX - used;
    memcpy((part == RESPONSE_HEAD ? page->head : page->body) + used, bytes, size);
    page->body_size += part == RESPONSE_BODY ? size : 0;
}

/* They go before the empty line that ends the request. */
static bool add_headers(struct url *url, const char *headers) {
    char *request = realloc(url->request, url->request_size + strlen(headers) + 1);
    if (!request)
        return false;
    stpcpy(stpcpy(request + url->request_size - 2, headers), "\r\n");
    url->request = request;
    url->request_size = strlen(request);
    return true;
}

enum status page_get(struct page *page, const char *url, const char *headers) {
    static const struct options no_limit;
    static const struct transfer_owner nobody;
    struct transfer transfer = {.options = &no_limit, .owner = &nobody};
    response_init(&transfer.response, keep, page);
    transfer_record(&transfer, url_parse(&transfer.url, url));
    if (!transfer_has_failed(&transfer) && !add_headers(&transfer.url, headers))
        transfer_record(&transfer, (struct failure){.status = STATUS_NO_MEMORY});
    memset(page, 0, sizeof *page);
    if (!transfer_has_failed(&transfer))
        fetch(&transfer);
    page->code = transfer.response.code;
    transfer_end(&transfer);
    return transfer.outcome.failure.status;
}

char *page_header(const struct page *page, const char *name, char value[PAGE_MAX]) {
    for (const char *line = page->head; (line = strchr(line, '\n'));) {
        if (strncasecmp(++line, name, strlen(name)) != 0 || line[strlen(name)] != ':')
            continue;
        const char *start = line + strlen(name) + 1;
        start += strspn(start, " \t");
        size_t size = strcspn(start, "\r\n");
        while (size > 0 && strchr(" \t", start[size - 1]))
            size--;
        memcpy(value, start, size);
        value[size] = '\0';
        return value;
    }
    return NULL;
}
