/* The label by which the trace and the recording say which URL something is for. */
#ifndef URL_LABEL_H
#define URL_LABEL_H

#include "labels.h"
#include "transfer.h"

/* The URL with any password hidden, or "" if no label is wanted. It is good until the next call.
 * For the loop's thread. */
const char *url_label(const struct transfer *transfer);

#endif
