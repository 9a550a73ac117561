/* An incremental parser for one HTTP/1.x response. TCP hands over bytes in pieces of any size, and
 * the result is the same however they are split. It does no input or output of its own. */
#ifndef RESPONSE_H
#define RESPONSE_H

#include "status.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { RESPONSE_HEAD_MAX = 256 * 1024 };

enum response_part { RESPONSE_HEAD, RESPONSE_BODY };

/* Receives the head a whole line at a time, line end included, and then the decoded body in pieces.
 * It sees nothing of an interim (1xx) reply. The bytes are valid only during the call. */
typedef void response_sink(enum response_part part, const char *bytes, size_t size, void *arg);

enum response_state {
    RESPONSE_STATUS_LINE,
    RESPONSE_HEADER,
    RESPONSE_COUNTED_BODY,
    RESPONSE_BODY_UNTIL_CLOSE,
    RESPONSE_CHUNK_SIZE,
    RESPONSE_CHUNK_DATA,
    RESPONSE_CHUNK_END,
    RESPONSE_TRAILER,
    RESPONSE_OVER,
};

struct response {
    int code;               /* the HTTP status code, once it has come */
    struct failure failure; /* once the response is over: what was wrong with it, if anything */

    /* Only the parser uses the rest. */
    response_sink *sink;
    void *arg;
    enum response_state state;
    char *line; /* the line being gathered */
    size_t line_size, line_capacity;
    size_t budget;      /* bytes of lines still allowed before the next bytes of body */
    uint64_t remaining; /* bytes to come in this body or chunk */
    bool has_length, has_coding, chunked;
    bool has_unknown_coding;
    bool in_framing_header; /* the last header was one that says where the body ends */
};

void response_init(struct response *response, response_sink *sink, void *arg);

/* Parses the next bytes. Returns true while more are wanted, and false once the response is over,
 * complete or failed. Bytes after the end are ignored. */
bool response_feed(struct response *response, const char *bytes, size_t size);

/* Tells the parser that the server has closed the connection. The response is then over. */
void response_close(struct response *response);

void response_free(struct response *response);

#endif
