/* Prints each URL's bytes, summary line and error in argument order, whatever the order in which
 * they come. The URL whose turn it is goes straight out, and later ones wait in a spool file.
 * Between output_open and output_close, any thread may call these. */
#ifndef OUTPUT_H
#define OUTPUT_H

#include "options.h"
#include "status.h"

#include <stdbool.h>
#include <stdint.h>

/* How one URL came out. */
struct outcome {
    struct failure failure;
    int code; /* the HTTP status code */
    uint64_t body_size;
    int64_t elapsed;
};

struct output;

/* `overlapping` says that URLs will be fetched at the same time. `options` must outlive the output.
 * Returns NULL if memory is short. */
struct output *output_open(const struct options *options, bool overlapping);

/* Adds bytes for URL number `index`. Returns false if they could not be kept, with errno set. */
bool output_write(struct output *output, size_t index, const char *bytes, size_t size);
void output_flush(struct output *output);

/* Ends a URL's output, and passes the turn on if it had it. */
void output_finish(struct output *output, size_t index, struct outcome outcome);

/* Whether standard output has failed, so that there is no point in fetching more. */
bool output_is_broken(struct output *output);

/* Prints whatever still waits, frees the output, and returns the exit code of the run. */
enum status output_close(struct output *output);

#endif
