/* Makes one self-contained page out of the files in docs/stepper/ and a list of events. */
#ifndef STEPPER_PAGE_H
#define STEPPER_PAGE_H

#include "kit.h"

/* Returns NULL if a page may be written to `path`, or else the reason why not. It may take the
 * place of an empty file or of an earlier page, and of nothing else. */
const char *page_refusal(const char *path);

/* Returns NULL, or what went wrong. Then any earlier page is still whole. */
const char *page_write(const char *path, const struct buffer *events);

#endif
