/* Whatever the text, it cannot add a line to the request, or a control character to a message. */
#include "url.h"
#include "fuzz.h"
#include "text.h"

#include <string.h>

static void check_request(const struct url *url) {
    REQUIRE(strlen(url->request) == url->request_size && *url->host);
    int lines = 0, spaces_in_first = 0;
    for (const char *c = url->request; *c; c++) {
        REQUIRE((unsigned char)*c < 0x80);
        REQUIRE(!text_is_control(*c) || strncmp(*c == '\n' ? c - 1 : c, "\r\n", 2) == 0);
        spaces_in_first += lines == 0 && *c == ' ';
        lines += *c == '\n';
    }
    REQUIRE(lines == 6 && spaces_in_first == 2);
}

static void check_printing(const char *text) {
    static char shown[URL_SHOWN_SIZE];
    for (const char *c = url_show(text, shown); *c; c++)
        REQUIRE(!text_is_control(*c));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = strndup((const char *)data, size);
    REQUIRE(text);
    struct url url;
    struct failure failure = url_parse(&url, text);
    if (failure.status == STATUS_OK)
        check_request(&url);
    else
        REQUIRE(failure.cause && !url.request);
    check_printing(text);
    url_free(&url);
    free(text);
    return 0;
}
