/* Reads a list of URLs, one a line, as editors and spreadsheets really save it. */
#ifndef URL_LIST_H
#define URL_LIST_H

#include "string_list.h"

#include <stdio.h>

enum {
    URL_LIST_MAX = 1000 * 1000,             /* URLs */
    URL_LIST_GAP_MAX = 16 * 1024 * 1024,    /* bytes from the end of one URL's line to the next's */
    URL_LIST_SIZE_MAX = 1024 * 1024 * 1024, /* bytes in all */
};

/* Appends the stream's URLs to `urls`, without checking them. Blank lines and # lines are skipped.
 * Returns NULL, or the reason why the list cannot be used. */
const char *url_list_read(FILE *stream, struct string_list *urls);

#endif
