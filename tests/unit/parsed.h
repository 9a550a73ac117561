/* Everything that the response parser makes of some bytes. For unit tests and the fuzzer. */
#ifndef PARSED_H
#define PARSED_H

#include "response.h"

#include <string.h>

enum { PARSED_MAX = 4096 }; /* the most input that may be given */

struct parsed {
    enum status status;
    int code;
    bool needed_close; /* it still wanted more when the bytes ran out */
    size_t head_size, body_size;
    char head[PARSED_MAX + 1], body[PARSED_MAX + 1];
};

static inline void keep(enum response_part part, const char *bytes, size_t size, void *arg) {
    struct parsed *parsed = arg;
    size_t *used = part == RESPONSE_HEAD ? &parsed->head_size : &parsed->body_size;
    memcpy((part == RESPONSE_HEAD ? parsed->head : parsed->body) + *used, bytes, size);
    *used += size;
}

/* Feeds the bytes in pieces, and then closes. The pieces' sizes are taken from `sizes`, round and
 * round, and at least one is not 0. */
static inline void parse_in_pieces(struct parsed *parsed, const char *bytes, size_t size,
                                   const size_t *sizes, size_t count) {
    struct response response;
    response_init(&response, keep, parsed);
    parsed->head_size = parsed->body_size = 0;
    parsed->needed_close = true;
    for (size_t used = 0, i = 0; used < size && parsed->needed_close; i++) {
        size_t piece = sizes[i % count] < size - used ? sizes[i % count] : size - used;
        parsed->needed_close = response_feed(&response, bytes + used, piece);
        used += piece;
    }
    response_close(&response);
    parsed->status = response.failure.status;
    parsed->code = response.code;
    parsed->head[parsed->head_size] = parsed->body[parsed->body_size] = '\0';
    response_free(&response);
}

static inline bool parsed_alike(const struct parsed *a, const struct parsed *b) {
    return a->status == b->status && a->code == b->code && a->needed_close == b->needed_close &&
           a->head_size == b->head_size && memcmp(a->head, b->head, a->head_size) == 0 &&
           a->body_size == b->body_size && memcmp(a->body, b->body, a->body_size) == 0;
}

#endif
