/* A download that carries on where it was cut off. */
#ifndef EXERCISE_RESUME_H
#define EXERCISE_RESUME_H

#include "page.h"

enum { REQUESTS_MAX = 5, DOWNLOAD_REFUSED = 22 };

/* The check's files are never larger than this. */
struct file {
    char bytes[PAGE_MAX];
    size_t size;
};

/* Fills in `file`, whatever it held before, with at most REQUESTS_MAX requests in all. Returns:
 *   STATUS_OK          it is whole
 *   STATUS_CUT_SHORT   the last request that is allowed was cut short too
 *   STATUS_MALFORMED   a 206 was not for the range that was asked for
 *   DOWNLOAD_REFUSED   a reply's code was neither 200 nor 206, even if it was cut short
 *   or any other failure of page_get, at once */
int download(struct file *file, const char *url);

/* The check's stand-in. It is page_get, except that one test server answers for every host. */
#define page_get checked_page_get
enum status page_get(struct page *page, const char *url, const char *headers);

#endif
