/* A GET that follows redirects. */
#ifndef EXERCISE_REDIRECTS_H
#define EXERCISE_REDIRECTS_H

#include "page.h"

enum { REDIRECTS_MAX = 10, TOO_MANY_REDIRECTS = 47 };

/* Fetches `url`, which starts with "http://", and follows up to REDIRECTS_MAX redirects. `page` is
 * left holding the last reply. Returns STATUS_OK, or the failure of any page_get, or
 * TOO_MANY_REDIRECTS if the last reply is yet another redirect. Every URL is under 1,000 bytes. */
int get_following(struct page *page, const char *url);

/* The check's stand-in. It is page_get, except that one test server answers for every host. */
#define page_get checked_page_get
enum status page_get(struct page *page, const char *url, const char *headers);

#endif
