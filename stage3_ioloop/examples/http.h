/* The text of HTTP/1.1, as far as a server for GET and HEAD needs it. There is no I/O here. */
#ifndef HTTP_H
#define HTTP_H

#include <stdbool.h>
#include <stddef.h>
#include <time.h>

enum { HTTP_LINE_MAX = 8 * 1024, HTTP_REQUEST_MAX = 32 * 1024, HTTP_REPLY_HEAD_MAX = 512 };
enum { HTTP_INCOMPLETE = 0, HTTP_OK = 200 };

#define HTTP_PLAIN_TEXT "text/plain; charset=utf-8"

/* What the parser has seen of a request so far. Only http.c uses it. */
struct progress {
    size_t size, line_length;
    bool after_cr, has_request_line;
    bool is_http_1_0, has_host, has_length, has_body;
    bool has_encoding, ends_chunked, has_other_coding;
};

struct request {
    bool head_only; /* the method is HEAD */
    bool is_last;   /* the connection is to close after the reply */
    struct progress seen;
    char path[HTTP_LINE_MAX + 1]; /* without the query, and not decoded */
    char line[HTTP_LINE_MAX + 1]; /* the line that is arriving */
};

/* A reply owns nothing. What it points to must last as long as the server. */
struct reply {
    int status;
    const char *type; /* of at most 100 characters */
    const char *body;
    size_t size;
};

/* Returns a request of which nothing has been read, for the caller to free, or NULL. */
struct request *http_new_request(void);

/* Reads the next piece of a request, and sets *used to the number of bytes that it took. Returns
 * HTTP_INCOMPLETE if it took them all and needs more, HTTP_OK, or the status to refuse the request
 * with. After a refusal, only `head_only` means anything. */
int http_read_request(struct request *request, const char *bytes, size_t size, size_t *used);

/* A reply whose body is the name of its status. */
struct reply http_error(int status);

/* Writes the status line and the headers, and returns their size. For one thread only. */
size_t http_write_head(char head[HTTP_REPLY_HEAD_MAX], const struct reply *reply, time_t date,
                       bool is_last);

#endif
