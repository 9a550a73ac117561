/* Turns the text of a URL into where to connect and what to send. Any thread may call these. */
#ifndef URL_H
#define URL_H

#include "status.h"

#include <stddef.h>
#include <stdio.h>

enum { URL_MAX = 32 * 1024, URL_HOST_MAX = 255 };

struct url {
    char host[URL_HOST_MAX + 1]; /* for getaddrinfo, so an IPv6 address has no brackets */
    char port[sizeof "65535"];
    char *request; /* the whole GET request, as a string */
    size_t request_size;
};

/* Fills in `url`, or says why not. Either way, url_free may follow. */
struct failure url_parse(struct url *url, const char *text);
void url_free(struct url *url);

/* Gives a URL as the user typed it, except that a password is hidden, control characters are
 * escaped and a text past URL_MAX is cut. Returns `shown`. */
enum { URL_SHOWN_SIZE = 4 * URL_MAX + 8 };
const char *url_show(const char *text, char shown[URL_SHOWN_SIZE]);

#endif
