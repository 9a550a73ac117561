/* Stage 1: fetch the URLs one after another. While one is slow, the rest wait. */
#include "blocking_fetch.h"
#include "options.h"
#include "output.h"
#include "transfer.h"

static enum status fetch_all(const struct options *options) {
    struct output *output = output_open(options, false);
    if (!output)
        return options_out_of_memory(options);
    for (size_t i = 0; i < options->urls.count && !output_is_broken(output); i++) {
        struct transfer transfer;
        if (transfer_begin(&transfer, options, output, i))
            fetch(&transfer);
        transfer_end(&transfer);
    }
    return output_close(output);
}

int main(int argc, char **argv) {
    struct options options;
    options_init(&options, "Fetch each URL in turn over a blocking socket, and print the bodies.",
                 "--summary http://127.0.0.1:8000/a http://127.0.0.1:8000/b");
    enum status status = options_read(&options, argc, argv) ? fetch_all(&options) : options.status;
    options_free(&options);
    return (int)status;
}
