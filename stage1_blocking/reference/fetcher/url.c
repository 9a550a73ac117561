/* Parses [http://]host[:port][/path][?query][#fragment] and writes the request for it. */
#include "url.h"

#include "text.h"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/socket.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"

/* The pieces of the text that the request repeats. */
struct pieces {
    const char *authority; /* host and port */
    size_t authority_size;
    const char *target; /* path and query */
    size_t target_size;
};

static const struct failure fine = {STATUS_OK, NULL, 0};

static struct failure bad_url(const char *cause) {
    return (struct failure){STATUS_BAD_URL, cause, 0};
}

/* A space or a line break would end the request line early, and the rest would be read as
 * headers. */
static struct failure check_bytes(const char *text) {
    if (strlen(text) > URL_MAX)
        return bad_url("the URL is too long: the limit is 32 KiB");
    for (const char *c = text; *c; c++) {
        if (*c == ' ')
            return bad_url("the URL holds a space; write it as %20");
        if (text_is_control(*c))
            return bad_url("the URL holds a control character");
    }
    return fine;
}

/* The length of "scheme://" at the start of the text, or 0. */
static size_t scheme_size(const char *text) {
    size_t size = strspn(text, LETTERS DIGITS "+-.");
    return size > 0 && strncmp(text + size, "://", 3) == 0 ? size + 3 : 0;
}

static struct failure check_scheme(const char *text) {
    if (scheme_size(text) == 0 || strncasecmp(text, "http://", 7) == 0)
        return fine;
    if (strncasecmp(text, "https://", 8) == 0)
        return (struct failure){STATUS_NOT_HTTP, "https is not supported: there is no TLS", 0};
    return (struct failure){STATUS_NOT_HTTP, "the scheme is not http", 0};
}

static struct pieces split(const char *text) {
    struct pieces pieces = {.authority = text + scheme_size(text)};
    pieces.authority_size = strcspn(pieces.authority, "/?#");
    pieces.target = pieces.authority + pieces.authority_size;
    pieces.target_size = strcspn(pieces.target, "#");
    return pieces;
}

static struct failure set_host(struct url *url, const char *host, size_t size, bool bracketed) {
    if (size == 0)
        return bad_url("the URL has no host");
    if (size > URL_HOST_MAX)
        return bad_url("the host name is too long: the limit is 255 bytes");
    memcpy(url->host, host, size);

    struct in6_addr address;
    if (bracketed && inet_pton(AF_INET6, url->host, &address) != 1)
        return bad_url("the host in [ ] is not an IPv6 address");
    if (!bracketed && strspn(url->host, LETTERS DIGITS "-._") != size)
        return bad_url("a host name may hold only ASCII letters, digits, '-', '.' and '_'");
    return fine;
}

/* `text` is what follows the host: nothing, ":" or ":port". The first two mean port 80. */
static struct failure set_port(struct url *url, const char *text, size_t size) {
    long port = 80;
    if (size > 1 || (size == 1 && text[0] != ':')) {
        bool well_formed = text[0] == ':' && strspn(text + 1, DIGITS) == size - 1;
        port = well_formed ? strtol(text + 1, NULL, 10) : 0;
    }
    if (port < 1 || port > 65535)
        return bad_url("the port is not a number from 1 to 65535");
    snprintf(url->port, sizeof url->port, "%ld", port);
    return fine;
}

static struct failure set_host_and_port(struct url *url, const char *authority, size_t size) {
    if (memchr(authority, '@', size))
        return bad_url("a user name or password in the URL is not supported");

    bool bracketed = authority[0] == '[';
    const char *host = authority + bracketed;
    size_t host_size = strcspn(host, bracketed ? "]/?#" : ":/?#");
    if (bracketed && host[host_size] != ']')
        return bad_url("the host's [ has no ]");

    struct failure failure = set_host(url, host, host_size, bracketed);
    if (failure.status != STATUS_OK)
        return failure;
    const char *rest = host + host_size + bracketed;
    return set_port(url, rest, (size_t)(authority + size - rest));
}

/* Bytes outside ASCII are percent-encoded. A '%' is left alone: it is taken as encoding already. */
static char *write_target(char *out, const char *target, size_t size) {
    if (target[0] != '/')
        *out++ = '/';
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = (unsigned char)target[i];
        if (byte < 0x80)
            *out++ = target[i];
        else
            out += snprintf(out, sizeof "%FF", "%%%02X", byte);
    }
    return out;
}

static struct failure write_request(struct url *url, struct pieces pieces) {
    static const char after_target[] = " HTTP/1.1\r\n"
                                       "Host: %.*s\r\n"
                                       "User-Agent: ioloop\r\n"
                                       "Accept: */*\r\n"
                                       "Connection: close\r\n"
                                       "\r\n";
    if (pieces.authority[pieces.authority_size - 1] == ':') /* an empty port */
        pieces.authority_size--;
    size_t rest = sizeof after_target + pieces.authority_size;
    url->request = malloc(sizeof "GET /" + 3 * pieces.target_size + rest);
    if (!url->request)
        return (struct failure){STATUS_NO_MEMORY, "out of memory", 0};

    char *out = write_target(stpcpy(url->request, "GET "), pieces.target, pieces.target_size);
    out += snprintf(out, rest, after_target, (int)pieces.authority_size, pieces.authority);
    url->request_size = (size_t)(out - url->request);
    return fine;
}

struct failure url_parse(struct url *url, const char *text) {
    *url = (struct url){0};
    struct pieces pieces = split(text);
    struct failure failure = check_bytes(text);
    if (failure.status == STATUS_OK)
        failure = check_scheme(text);
    if (failure.status == STATUS_OK)
        failure = set_host_and_port(url, pieces.authority, pieces.authority_size);
    if (failure.status == STATUS_OK)
        failure = write_request(url, pieces);
    return failure;
}

void url_free(struct url *url) {
    free(url->request);
    url->request = NULL;
}

/* The '@' that ends a user name and password, or NULL. A password may hold '/' or '#', so unless
 * the URL starts with a valid host and port, everything before the last '@' counts as secret. */
static const char *end_of_secret(const char *text) {
    struct pieces pieces = split(text);
    const char *at = strrchr(pieces.authority, '@');
    if (!at)
        return NULL;
    struct url unused = {0};
    struct failure failure = set_host_and_port(&unused, pieces.authority, pieces.authority_size);
    return failure.status == STATUS_OK ? NULL : at;
}

const char *url_show(const char *text, char shown[URL_SHOWN_SIZE]) {
    enum { SHOWN_OF_TOO_LONG = 80 };
    bool too_long = strlen(text) > URL_MAX;
    size_t limit = too_long ? SHOWN_OF_TOO_LONG : URL_MAX;
    char *out = shown;
    const char *at = end_of_secret(text);
    if (at) {
        size_t scheme = scheme_size(text) < limit ? scheme_size(text) : limit;
        out += snprintf(out, scheme + sizeof "***", "%.*s***", (int)scheme, text);
        text = at;
    }
    for (size_t i = 0; i < limit && text[i]; i++) {
        if (text_is_control(text[i]))
            out += snprintf(out, sizeof "\\xff", "\\x%02x", (unsigned char)text[i]);
        else
            *out++ = text[i];
    }
    stpcpy(out, too_long ? "..." : "");
    return shown;
}
