/* Puts outcomes into words, and writes them and the bodies to the standard streams. */
#include "printout.h"

#include "clock.h"
#include "streams.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void clear(struct printout *printout) {
    printout->status = STATUS_OK;
    printout->out_size = printout->err_size = 0;
}

struct printout *printout_new(const struct options *options) {
    struct printout *printout = malloc(sizeof *printout);
    if (printout) {
        printout->options = options;
        clear(printout);
    }
    return printout;
}

bool printout_is_empty(const struct printout *printout) {
    return printout->out_size == 0 && printout->err_size == 0;
}

bool printout_is_full(const struct printout *printout) {
    return printout->out_size >= PRINTOUT_FULL || printout->err_size > 0;
}

/* ---- Filling ---- */

char *printout_end(struct printout *printout) {
    return printout->out + printout->out_size;
}

void printout_add(struct printout *printout, size_t index, const char *bytes, size_t size) {
    assert(size <= sizeof printout->out - printout->out_size);
    if (bytes != printout_end(printout))
        memmove(printout_end(printout), bytes, size);
    printout->out_size += size;
    printout->index = index;
}

void printout_add_text(struct printout *printout, size_t index, const char *text) {
    printout_add(printout, index, text, strlen(text));
}

void printout_add_summary(struct printout *printout, const struct outcome *outcome) {
    char code[16] = "ERR", numbers[64];
    if (outcome->failure.status == STATUS_OK)
        snprintf(code, sizeof code, "%d", outcome->code);
    snprintf(numbers, sizeof numbers, "%s\t%" PRIu64 "\t%" PRId64 "\t", code, outcome->body_size,
             outcome->elapsed / MILLISECOND);
    printout_add_text(printout, outcome->index, numbers);
    const char *url = printout->options->urls.items[outcome->index];
    printout_add_text(printout, outcome->index, url_show(url, printout->shown));
}

void printout_say(struct printout *printout, size_t index, const char *text, int error) {
    const struct options *options = printout->options;
    char *end = printout->err + printout->err_size;
    snprintf(end, sizeof printout->err - printout->err_size, "%s: %s: %s%s%s\n", options->program,
             url_show(options->urls.items[index], printout->shown), text, error ? ": " : "",
             error ? strerror(error) : "");
    printout->err_size += strlen(end);
}

void printout_report(struct printout *printout, const struct outcome *outcome) {
    if (printout->options->summary) {
        printout_add_summary(printout, outcome);
        printout_add_text(printout, outcome->index, "\n");
    }
    if (outcome->failure.status != STATUS_OK) {
        printout_say(printout, outcome->index, outcome->failure.cause, outcome->failure.error);
        printout->status = outcome->failure.status;
    }
}

/* ---- Writing ---- */

void printout_write(struct printout *printout, struct run_result *result) {
    if (result->output_failed) {
        clear(printout);
    } else if (stream_write(STDOUT_FILENO, printout->out, printout->out_size) < 0) {
        clear(printout);
        printout_say(printout, printout->index, "cannot write output", errno);
        printout->status = STATUS_OUTPUT;
        result->output_failed = true;
    }
    stream_write(STDERR_FILENO, printout->err, printout->err_size); /* nowhere to report failure */
    if (result->status == STATUS_OK)
        result->status = printout->status;
    clear(printout);
}
