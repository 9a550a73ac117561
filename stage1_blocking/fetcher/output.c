/* Puts the URLs' output in argument order, and works out the exit code. */
#include "output.h"

#include "clock.h"
#include "spool.h"
#include "url.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct entry {
    struct spool_queue waiting;
    struct outcome outcome;
    bool finished;
};

struct output {
    const struct options *options;
    struct spool spool;
    size_t turn; /* the URL that is being printed */
    enum status status;
    bool broken;
    struct entry entries[]; /* one for each URL */
};

/* Only programs that fetch on several threads need it. There is one, as there is one stdout. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

struct output *output_open(const struct options *options, bool overlapping) {
    struct output *output = calloc(1, sizeof *output + options->urls.count * sizeof(struct entry));
    if (!output)
        return NULL;
    output->options = options;
    /* Take the spool's descriptor before the sockets take them all. If that fails, only a URL that
     * has to wait will suffer, and it will say so. */
    if (overlapping && !options->summary && options->urls.count > 1)
        spool_open(&output->spool);
    return output;
}

static void note_status(struct output *output, enum status status) {
    if (output->status == STATUS_OK)
        output->status = status;
}

/* Called straight after a write fails, while errno still says why. */
static void break_output(struct output *output) {
    fprintf(stderr, "%s: ", output->options->program);
    url_print(stderr, output->options->urls.items[output->turn]);
    fprintf(stderr, ": cannot write output: %s\n", strerror(errno));
    note_status(output, STATUS_OUTPUT);
    output->broken = true;
}

static void flush(struct output *output) {
    if (!output->broken && (fflush(stdout) == EOF || ferror(stdout)))
        break_output(output);
}

bool output_write(struct output *output, size_t index, const char *bytes, size_t size) {
    pthread_mutex_lock(&lock);
    bool kept = !output->broken;
    if (kept && index != output->turn) {
        kept = spool_append(&output->spool, &output->entries[index].waiting, bytes, size) == 0;
    } else if (kept && fwrite(bytes, 1, size, stdout) < size) {
        break_output(output);
        kept = false;
    }
    pthread_mutex_unlock(&lock);
    return kept;
}

void output_flush(struct output *output) {
    pthread_mutex_lock(&lock);
    flush(output);
    pthread_mutex_unlock(&lock);
}

static void print_summary(const char *url, const struct outcome *outcome) {
    if (outcome->failure.status == STATUS_OK)
        printf("%d", outcome->code);
    else
        printf("ERR");
    printf("\t%" PRIu64 "\t%" PRId64 "\t", outcome->body_size, outcome->elapsed / MILLISECOND);
    url_print(stdout, url);
    printf("\n");
}

static void print_failure(const char *program, const char *url, struct failure failure) {
    fprintf(stderr, "%s: ", program);
    url_print(stderr, url);
    fprintf(stderr, ": %s", failure.cause);
    if (failure.error != 0)
        fprintf(stderr, ": %s", strerror(failure.error));
    fprintf(stderr, "\n");
}

/* Prints all that there is so far of the URL whose turn it is. */
static void print_turn(struct output *output) {
    const char *url = output->options->urls.items[output->turn];
    struct entry *entry = &output->entries[output->turn];
    if (spool_drain(&output->spool, &entry->waiting, stdout) < 0) {
        break_output(output);
        return;
    }
    if (entry->finished && output->options->summary)
        print_summary(url, &entry->outcome);
    flush(output);
    if (entry->outcome.failure.status != STATUS_OK && !output->broken) {
        print_failure(output->options->program, url, entry->outcome.failure);
        note_status(output, entry->outcome.failure.status);
    }
}

static bool has_turns_left(const struct output *output) {
    return output->turn < output->options->urls.count && !output->broken;
}

void output_finish(struct output *output, size_t index, struct outcome outcome) {
    pthread_mutex_lock(&lock);
    output->entries[index].outcome = outcome;
    output->entries[index].finished = true;
    for (; has_turns_left(output); output->turn++) {
        print_turn(output);
        if (!output->entries[output->turn].finished)
            break;
    }
    pthread_mutex_unlock(&lock);
}

bool output_is_broken(struct output *output) {
    pthread_mutex_lock(&lock);
    bool broken = output->broken;
    pthread_mutex_unlock(&lock);
    return broken;
}

enum status output_close(struct output *output) {
    for (; has_turns_left(output); output->turn++) /* after an interruption */
        print_turn(output);
    enum status status = output->status;
    spool_close(&output->spool);
    free(output);
    return status;
}
