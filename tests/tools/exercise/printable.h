/* Prepares text for the instructor's reports. */
#ifndef EXERCISE_PRINTABLE_H
#define EXERCISE_PRINTABLE_H

#include "buffer.h"

/* UTF-8 text stays as it is. A control character, or a byte that is not UTF-8, becomes \xNN. The
 * result lasts until exit. */
const char *printable(const char *text);
const char *printable_lines(const char *text); /* the same, but newlines stay */

const char *joined(struct args items, const char *between);

#endif
