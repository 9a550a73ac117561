/* Shows a transfer's URL as the fetcher's messages do. */
#include "url_label.h"

const char *url_label(const struct transfer *transfer) {
    static char shown[URL_SHOWN_SIZE];
    if (!ioloop_labels_wanted())
        return "";
    return url_show(transfer->options->urls.items[transfer->outcome.index], shown);
}
