/* The text of HTTP/1.1, as far as a server for GET and HEAD needs it. There is no I/O here. */
#ifndef HTTP_H
#define HTTP_H

#include <stdbool.h>
#include <stddef.h>
#include <time.h>

enum { HTTP_LINE_MAX = 8 * 1024, HTTP_REQUEST_MAX = 32 * 1024, HTTP_REPLY_HEAD_MAX = 512 };
enum { HTTP_INCOMPLETE = 0, HTTP_OK = 200 };

#define HTTP_PLAIN_TEXT "text/plain; charset=utf-8"

struct request {
    size_t size;                  /* of the whole request, with the blank line that ends it */
    bool head_only;               /* the method is HEAD */
    bool is_last;                 /* the connection is to close after the reply */
    char path[HTTP_LINE_MAX + 1]; /* without the query, and not decoded */
};

/* A reply owns nothing. What it points to must last as long as the server. */
struct reply {
    int status;
    const char *type; /* of at most 100 characters */
    const char *body;
    size_t size;
};

/* Reads the request that `bytes` begins with. Returns HTTP_OK, HTTP_INCOMPLETE if more bytes are
 * needed, or the status to refuse it with. HTTP_REQUEST_MAX bytes are always enough to tell. After
 * a refusal, only `head_only` means anything. */
int http_read_request(struct request *request, const char *bytes, size_t size);

/* A reply whose body is the name of its status. */
struct reply http_error(int status);

/* Writes the status line and the headers, and returns their size. For one thread only. */
size_t http_write_head(char head[HTTP_REPLY_HEAD_MAX], const struct reply *reply, time_t date,
                       bool is_last);

#endif
