/* The response parser: a state machine that takes either one line or a run of body bytes at each
 * step. Where the body ends is decided as in RFC 9112, section 6.3. */
#include "response.h"

#include "grow.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t"

void response_init(struct response *response, response_sink *sink, void *arg) {
    *response = (struct response){.sink = sink, .arg = arg, .budget = RESPONSE_HEAD_MAX};
}

void response_free(struct response *response) {
    free(response->line);
    response->line = NULL;
}

static void fail(struct response *response, enum status status, const char *cause) {
    response->failure = (struct failure){status, cause, 0};
    response->state = RESPONSE_OVER;
}

static void malformed(struct response *response, const char *cause) {
    fail(response, STATUS_MALFORMED, cause);
}

static bool is_interim(const struct response *response) {
    return response->code < 200;
}

/* Reads digits in base 10 or 16, and the blanks after them. Returns what follows, or NULL if there
 * is no number or it is too large. strtoull alone would also take a sign or "0x". */
static const char *read_number(const char *text, int base, uint64_t *number) {
    size_t digits = strspn(text, base == 10 ? "0123456789" : "0123456789abcdefABCDEF");
    char *end;
    *number = strtoull(text, &end, base);
    if (digits == 0 || end != text + digits || *number > INT64_MAX)
        return NULL;
    return end + strspn(end, BLANKS);
}

/* ---- The head ---- */

/* Whether the bytes so far can be the start of a status line. Asking before the line is whole
 * refuses a server of some other protocol at once, even one that never ends a line. */
static bool starts_like_http(const char *line, size_t size) {
    static const char pattern[] = "HTTP/1.# ###";
    for (size_t i = 0; i < size && pattern[i]; i++) {
        if (pattern[i] == '#' ? !isdigit((unsigned char)line[i]) : line[i] != pattern[i])
            return false;
    }
    return true;
}

static void parse_status_line(struct response *response, const char *line) {
    long code = strtol(line + strlen("HTTP/1.1 "), NULL, 10);
    if (code < 100 || code > 999) {
        malformed(response, "malformed reply: bad status code");
        return;
    }
    response->code = (int)code;
    response->state = RESPONSE_HEADER;
}

/* The length may be repeated, in a list or in another header, but it may not differ. */
static void parse_content_length(struct response *response, const char *value) {
    do {
        uint64_t length;
        value = read_number(value + strspn(value, BLANKS), 10, &length);
        if (!value || (*value != '\0' && *value != ',')) {
            malformed(response, "malformed reply: bad Content-Length");
            return;
        }
        if (response->has_length && length != response->remaining) {
            malformed(response, "malformed reply: two different Content-Length values");
            return;
        }
        response->has_length = true;
        response->remaining = length;
    } while (*value++ == ',');
}

static bool is_word(const char *text, size_t size, const char *word) {
    return size == strlen(word) && strncasecmp(text, word, size) == 0;
}

/* The value lists the codings that the server applied to the body. We can undo "chunked", once.
 * "identity" changes nothing. */
static void parse_transfer_encoding(struct response *response, const char *value) {
    while (*(value += strspn(value, "," BLANKS))) {
        size_t size = strcspn(value, "," BLANKS);
        response->has_coding = true;
        if (is_word(value, size, "chunked") && !response->chunked)
            response->chunked = true;
        else if (!is_word(value, size, "identity"))
            response->has_unknown_coding = true;
        value += size;
    }
}

static void parse_header(struct response *response, const char *line) {
    if (strspn(line, BLANKS) > 0) { /* the obsolete way to continue the header before */
        if (response->in_framing_header)
            malformed(response, "malformed reply: the body's length is in a folded header");
        return;
    }
    const char *colon = strchr(line, ':');
    if (!colon) {
        malformed(response, "malformed reply: a header has no colon");
        return;
    }
    size_t name_size = (size_t)(colon - line);
    while (name_size > 0 && strchr(BLANKS, line[name_size - 1])) /* blanks before the colon */
        name_size--;
    bool is_length = is_word(line, name_size, "Content-Length");
    bool is_coding = is_word(line, name_size, "Transfer-Encoding");
    response->in_framing_header = is_length || is_coding;
    if (is_length)
        parse_content_length(response, colon + 1);
    if (is_coding)
        parse_transfer_encoding(response, colon + 1);
}

static enum response_state state_after_head(const struct response *response) {
    if (is_interim(response))
        return RESPONSE_STATUS_LINE;
    if (response->code == 204 || response->code == 304)
        return RESPONSE_OVER;
    if (response->chunked)
        return RESPONSE_CHUNK_SIZE;
    if (response->has_coding || !response->has_length)
        return RESPONSE_BODY_UNTIL_CLOSE;
    return response->remaining > 0 ? RESPONSE_COUNTED_BODY : RESPONSE_OVER;
}

static void end_head(struct response *response) {
    response->state = state_after_head(response);
    if (response->has_unknown_coding && response->state != RESPONSE_OVER)
        malformed(response, "the reply has a Transfer-Encoding that is not supported");
}

static void parse_head_line(struct response *response, const char *line) {
    if (response->state == RESPONSE_STATUS_LINE)
        parse_status_line(response, line);
    else if (*line == '\0')
        end_head(response);
    else if (!is_interim(response))
        parse_header(response, line);
}

/* ---- The lines between chunks ---- */

static void parse_chunk_size(struct response *response, const char *line) {
    const char *rest = read_number(line, 16, &response->remaining);
    if (!rest || (*rest != '\0' && *rest != ';'))
        malformed(response, "malformed reply: bad chunk size");
    else
        response->state = response->remaining > 0 ? RESPONSE_CHUNK_DATA : RESPONSE_TRAILER;
}

static void parse_chunk_line(struct response *response, const char *line) {
    if (response->state == RESPONSE_CHUNK_SIZE)
        parse_chunk_size(response, line);
    else if (response->state == RESPONSE_CHUNK_END)
        response->state = RESPONSE_CHUNK_SIZE;
    else if (*line == '\0') /* trailers are skipped, up to the empty line */
        response->state = RESPONSE_OVER;
}

/* ---- Steps ---- */

static bool in_head(const struct response *response) {
    return response->state == RESPONSE_STATUS_LINE || response->state == RESPONSE_HEADER;
}

/* What is wrong with the line so far, whole or not, or NULL. */
static const char *early_fault(const struct response *response) {
    const char *line = response->line;
    size_t size = response->line_size;
    if (response->state == RESPONSE_STATUS_LINE && !starts_like_http(line, size))
        return "malformed reply: not HTTP/1.x";
    if (response->state == RESPONSE_CHUNK_SIZE && !isxdigit((unsigned char)line[0]))
        return "malformed reply: bad chunk size";
    if (response->state == RESPONSE_CHUNK_END && line[0] != '\n' &&
        (size > 2 || memcmp(line, "\r\n", size) != 0))
        return "malformed reply: a chunk is longer than its size";
    return NULL;
}

/* Parses the gathered line as a string without its line end, which is CRLF or a bare LF. */
static void end_line(struct response *response) {
    char *line = response->line;
    size_t size = response->line_size;
    response->line_size = 0;
    if (memchr(line, '\0', size)) {
        malformed(response, "malformed reply: a NUL byte outside the body");
        return;
    }
    size_t text_size = size - (size > 1 && line[size - 2] == '\r' ? 2 : 1);
    char line_end = line[text_size];
    line[text_size] = '\0';
    if (!in_head(response)) {
        parse_chunk_line(response, line);
        return;
    }
    parse_head_line(response, line);
    line[text_size] = line_end;
    if (!is_interim(response) && response->failure.status == STATUS_OK)
        response->sink(RESPONSE_HEAD, line, size, response->arg);
}

/* Each step returns how many of the bytes it used. */
static size_t parse_line(struct response *response, const char *bytes, size_t size) {
    if (response->budget == 0) {
        malformed(response, in_head(response) ? "malformed reply: the head is over 256 KiB"
                                              : "malformed reply: chunk lines are over 256 KiB");
        return 0;
    }
    if (size > response->budget)
        size = response->budget;
    const char *newline = memchr(bytes, '\n', size);
    if (newline)
        size = (size_t)(newline - bytes) + 1;

    char *line = grow(response->line, &response->line_capacity, response->line_size + size, 1);
    if (!line) {
        fail(response, STATUS_NO_MEMORY, "out of memory");
        return 0;
    }
    memcpy(line + response->line_size, bytes, size);
    response->line = line;
    response->line_size += size;
    response->budget -= size;

    const char *fault = early_fault(response);
    bool was_in_head = in_head(response);
    if (fault)
        malformed(response, fault);
    else if (newline)
        end_line(response);
    if (was_in_head && !in_head(response))
        response->budget = RESPONSE_HEAD_MAX;
    return size;
}

static size_t parse_counted(struct response *response, const char *bytes, size_t size) {
    if (size > response->remaining)
        size = (size_t)response->remaining;
    response->sink(RESPONSE_BODY, bytes, size, response->arg);
    response->remaining -= size;
    response->budget = RESPONSE_HEAD_MAX;
    if (response->remaining == 0)
        response->state = response->chunked ? RESPONSE_CHUNK_END : RESPONSE_OVER;
    return size;
}

static size_t parse_step(struct response *response, const char *bytes, size_t size) {
    switch (response->state) {
    case RESPONSE_COUNTED_BODY:
    case RESPONSE_CHUNK_DATA:
        return parse_counted(response, bytes, size);
    case RESPONSE_BODY_UNTIL_CLOSE:
        response->sink(RESPONSE_BODY, bytes, size, response->arg);
        return size;
    default:
        return parse_line(response, bytes, size);
    }
}

bool response_feed(struct response *response, const char *bytes, size_t size) {
    for (size_t used = 0; used < size && response->state != RESPONSE_OVER;)
        used += parse_step(response, bytes + used, size - used);
    return response->state != RESPONSE_OVER;
}

void response_close(struct response *response) {
    if (response->state == RESPONSE_OVER || response->state == RESPONSE_BODY_UNTIL_CLOSE)
        response->state = RESPONSE_OVER;
    else if (response->code == 0 && response->line_size == 0)
        fail(response, STATUS_EMPTY_REPLY, "empty reply: the server closed without a word");
    else if (in_head(response))
        fail(response, STATUS_CUT_SHORT, "the reply was cut short in its head");
    else
        fail(response, STATUS_CUT_SHORT, "the reply was cut short in its body");
}
