/* Reads requests and writes the heads of replies, by RFC 9110 and RFC 9112. A request is checked
 * line by line, so a bad one is refused without waiting for its end. The parser keeps its place
 * between pieces, so a request that arrives a byte at a time is still read only once. */
#include "http.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* How many characters at the start are letters, digits or among `others`. */
static size_t span(const char *text, const char *others) {
    size_t size = 0;
    while (text[size] && (isalnum((unsigned char)text[size]) || strchr(others, text[size])))
        size++;
    return size;
}

/* Ends `text` after its first word, and returns the rest. NULL if `separator` does not follow. */
static char *split_token(char *text, char separator) {
    size_t size = span(text, "!#$%&'*+-.^_`|~");
    if (size == 0 || text[size] != separator)
        return NULL;
    text[size] = '\0';
    return text + size + 1;
}

/* ---- The request line ---- */

static int check_method(const char *method) {
    static const char *const known[] = {"POST",    "PUT",   "DELETE",  "PATCH",
                                        "OPTIONS", "TRACE", "CONNECT", NULL};
    if (strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0)
        return HTTP_OK;
    for (const char *const *other = known; *other; other++) {
        if (strcmp(method, *other) == 0)
            return 405;
    }
    return 501;
}

/* "/path?query", or the "http://host/path?query" that a client sends to a proxy. */
static int read_target(struct request *request, const char *target) {
    if (strncasecmp(target, "http://", 7) == 0 && strcspn(target + 7, "/?") > 0)
        target += 7 + strcspn(target + 7, "/?");
    else if (target[0] != '/')
        return 400;
    if (target[0] != '/')
        target = "/";
    size_t size = strcspn(target, "?");
    memcpy(request->path, target, size);
    request->path[size] = '\0';
    return HTTP_OK;
}

static bool is_version(const char *text) {
    return strncmp(text, "HTTP/", 5) == 0 && isdigit((unsigned char)text[5]) && text[6] == '.' &&
           isdigit((unsigned char)text[7]) && !text[8];
}

static int read_request_line(struct request *request, char *line) {
    char *target = split_token(line, ' ');
    char *space = target ? strpbrk(target, " \t") : NULL;
    if (!space || *space != ' ' || !is_version(space + 1))
        return 400;
    *space = '\0';
    const char *number = space + strlen(" HTTP/");
    if (number[0] != '1')
        return 505;
    request->is_last = request->seen.is_http_1_0 = number[2] == '0';
    int status = check_method(line);
    return status == HTTP_OK ? read_target(request, target) : status;
}

/* ---- The headers ---- */

static char *trim(char *text) {
    size_t size = strlen(text);
    while (size > 0 && isblank((unsigned char)text[size - 1]))
        text[--size] = '\0';
    return text + strspn(text, " \t");
}

static bool list_has(char *list, const char *wanted) {
    char *rest;
    for (char *item = strtok_r(list, ",", &rest); item; item = strtok_r(NULL, ",", &rest)) {
        if (strcasecmp(trim(item), wanted) == 0)
            return true;
    }
    return false;
}

/* Several Transfer-Encoding lines make one list. */
static void read_codings(struct progress *seen, char *list) {
    char *rest;
    seen->has_encoding = true;
    for (char *item = strtok_r(list, ",", &rest); item; item = strtok_r(NULL, ",", &rest)) {
        const char *coding = trim(item);
        if (!*coding)
            continue;
        seen->ends_chunked = strcasecmp(coding, "chunked") == 0;
        if (!seen->ends_chunked)
            seen->has_other_coding = true;
    }
}

static int read_header(struct request *request, char *name) {
    struct progress *seen = &request->seen;
    char *value = split_token(name, ':'); /* this refuses a folded line, and a space before ':' */
    if (!value)
        return 400;
    value = trim(value);
    if (strcasecmp(name, "Host") == 0) {
        if (seen->has_host || value[span(value, ".:-_~%[]!$&'()*+,;=")])
            return 400;
        seen->has_host = true;
    } else if (strcasecmp(name, "Content-Length") == 0) {
        if (seen->has_length || !*value || value[strspn(value, "0123456789")])
            return 400;
        seen->has_length = true;
        seen->has_body = value[strspn(value, "0")] != '\0';
    } else if (strcasecmp(name, "Transfer-Encoding") == 0) {
        read_codings(seen, value);
    } else if (strcasecmp(name, "Connection") == 0 && list_has(value, "close")) {
        request->is_last = true;
    }
    return HTTP_OK;
}

/* A body means nothing in GET or HEAD. If we ignored one, we would read it as the next request. */
static int check_headers(const struct progress *seen) {
    if (!seen->has_host && !seen->is_http_1_0)
        return 400;
    if (!seen->has_encoding)
        return seen->has_body ? 413 : HTTP_OK;
    if (!seen->ends_chunked || seen->has_length || seen->is_http_1_0)
        return 400;
    return seen->has_other_coding ? 501 : 411;
}

/* ---- The whole request ---- */

static int end_line(struct request *request) {
    struct progress *seen = &request->seen;
    bool is_blank = seen->line_length == 0;
    request->line[seen->line_length] = '\0';
    seen->line_length = 0;
    seen->after_cr = false;
    if (is_blank) /* it ends the head, but blank lines before a request are allowed */
        return seen->has_request_line ? check_headers(seen) : HTTP_INCOMPLETE;
    int status = seen->has_request_line ? read_header(request, request->line)
                                        : read_request_line(request, request->line);
    seen->has_request_line = true;
    return status == HTTP_OK ? HTTP_INCOMPLETE : status;
}

/* A line ends in CRLF or LF. */
static int read_byte(struct request *request, char byte) {
    struct progress *seen = &request->seen;
    if (byte == '\n')
        return end_line(request);
    if (seen->after_cr)
        return 400;
    if (byte == '\r') {
        seen->after_cr = true;
        return HTTP_INCOMPLETE;
    }
    if (((unsigned char)byte < ' ' && byte != '\t') || byte == 0x7f)
        return 400;
    if (seen->line_length == HTTP_LINE_MAX)
        return seen->has_request_line ? 431 : 414;
    request->line[seen->line_length++] = byte;
    if (!seen->has_request_line && seen->line_length == 5) /* even a refusal of HEAD has no body */
        request->head_only = memcmp(request->line, "HEAD ", 5) == 0;
    return HTTP_INCOMPLETE;
}

struct request *http_new_request(void) {
    struct request *request = malloc(sizeof *request);
    if (request) /* the two buffers are large, and need no clearing */
        memset(request, 0, offsetof(struct request, path));
    return request;
}

int http_read_request(struct request *request, const char *bytes, size_t size, size_t *used) {
    int status = HTTP_INCOMPLETE;
    size_t at = 0;
    while (status == HTTP_INCOMPLETE && at < size) {
        status = read_byte(request, bytes[at++]);
        if (++request->seen.size == HTTP_REQUEST_MAX && status == HTTP_INCOMPLETE)
            status = 431;
    }
    *used = at;
    return status;
}

/* ---- Replies ---- */

/* Each ends in a newline, so that it can also be the body of an error. */
static const char *name_of(int status) {
    static const struct {
        int status;
        const char *name;
    } names[] = {
        {200, "OK\n"},
        {400, "Bad Request\n"},
        {404, "Not Found\n"},
        {405, "Method Not Allowed\n"},
        {408, "Request Timeout\n"},
        {411, "Length Required\n"},
        {413, "Content Too Large\n"},
        {414, "URI Too Long\n"},
        {431, "Request Header Fields Too Large\n"},
        {501, "Not Implemented\n"},
        {503, "Service Unavailable\n"},
        {505, "HTTP Version Not Supported\n"},
    };
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (names[i].status == status)
            return names[i].name;
    }
    return "\n";
}

struct reply http_error(int status) {
    return (struct reply){status, HTTP_PLAIN_TEXT, name_of(status), strlen(name_of(status))};
}

/* Thousands of replies share each second, so the text is kept. */
static const char *date_text(time_t date) {
    static char text[32];
    static time_t text_is_for = -1;
    struct tm parts;
    if (date != text_is_for && gmtime_r(&date, &parts))
        strftime(text, sizeof text, "%a, %d %b %Y %H:%M:%S GMT", &parts);
    text_is_for = date;
    return text;
}

size_t http_write_head(char head[HTTP_REPLY_HEAD_MAX], const struct reply *reply, time_t date,
                       bool is_last) {
    const char *name = name_of(reply->status);
    return (size_t)snprintf(
        head, HTTP_REPLY_HEAD_MAX,
        "HTTP/1.1 %d %.*s\r\nDate: %s\r\nContent-Type: %.100s\r\nContent-Length: %zu\r\n%s%s\r\n",
        reply->status, (int)strlen(name) - 1, name, date_text(date), reply->type, reply->size,
        reply->status == 405 ? "Allow: GET, HEAD\r\n" : "", is_last ? "Connection: close\r\n" : "");
}
