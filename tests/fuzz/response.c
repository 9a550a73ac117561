/* Whatever the reply, it means the same in one piece, byte by byte, and in pieces that the input's
 * first two bytes choose. */
#include "fuzz.h"
#include "parsed.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static struct parsed whole, split;
    if (size < 2 || size > PARSED_MAX)
        return 0;
    const size_t chosen[] = {data[0], (size_t)data[1] + 1}, one = 1;
    const char *reply = (const char *)data + 2;
    size -= 2;
    parse_in_pieces(&whole, reply, size, &size, 1);
    REQUIRE(whole.status != STATUS_OK || (whole.code >= 200 && whole.code <= 999));
    parse_in_pieces(&split, reply, size, &one, 1);
    REQUIRE(parsed_alike(&whole, &split));
    parse_in_pieces(&split, reply, size, chosen, 2);
    REQUIRE(parsed_alike(&whole, &split));
    return 0;
}
