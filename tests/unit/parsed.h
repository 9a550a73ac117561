/* Everything that the response parser makes of some bytes. For unit tests and the fuzzer. */
#ifndef PARSED_H
#define PARSED_H

#include "response.h"

enum { PARSED_MAX = 4096 }; /* the most input that may be given */

struct parsed {
    enum status status;
    int code;
    bool needed_close; /* it still wanted more when the bytes ran out */
    size_t head_size, body_size;
    char head[PARSED_MAX + 1], body[PARSED_MAX + 1];
};

/* Feeds the bytes in pieces, and then closes. The pieces' sizes are taken from `sizes`, round and
 * round, and at least one is not 0. */
void parse_in_pieces(struct parsed *parsed, const char *bytes, size_t size, const size_t *sizes,
                     size_t count);

bool parsed_alike(const struct parsed *a, const struct parsed *b);

#endif
