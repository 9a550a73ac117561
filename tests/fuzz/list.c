/* Whatever the file, a list that is read, written out and read again is the same list. */
#include "fuzz.h"
#include "options.h"

#include <string.h>

static const char *read_bytes(const void *bytes, size_t size, struct string_list *urls) {
    if (size == 0)
        return NULL;
    FILE *stream = fmemopen((void *)bytes, size, "r");
    REQUIRE(stream);
    const char *problem = url_list_read(stream, urls);
    fclose(stream);
    return problem;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct string_list urls = {0};
    const char *problem = read_bytes(data, size, &urls);
    REQUIRE(!problem == !memchr(data, '\0', size));
    for (size_t i = 0; i < urls.count; i++) {
        struct string_list again = {0};
        REQUIRE(!read_bytes(urls.items[i], strlen(urls.items[i]), &again));
        REQUIRE(again.count == 1 && strcmp(again.items[0], urls.items[i]) == 0);
        string_list_free(&again);
    }
    string_list_free(&urls);
    return 0;
}
