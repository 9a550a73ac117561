/* The URLs take turns to print. The bytes of the URL whose turn it is go to the printout, and those
 * of later URLs wait in the spool:
 *
 *     output_add_bytes ------------> printout -> standard output
 *                  `----> spool -------^
 *
 * A transfer that finds no room is paused. Its socket is not read, and TCP makes the server wait.
 */
#include "output.h"

#include "spool.h"

#include <errno.h>
#include <stdlib.h>

/* What is kept of a URL until it has been printed. */
struct entry {
    struct transfer *transfer; /* while the URL is in flight */
    struct spool_queue waiting;
    struct outcome outcome;
    int read_error; /* an errno value, if the spool lost some bytes; later ones are then dropped */
    bool ended;
};

struct output {
    const struct options *options;
    struct output_hooks hooks;
    struct run_result result;

    struct entry *entries; /* one for each URL, in the order of printing */
    size_t turn;           /* the entry that is being printed */
    size_t count;          /* no entry from here on is in use yet */
    struct spool spool;
    bool spool_was_full; /* so some later URLs may be paused */

    struct printout *printout; /* the one being filled */
    /* While `writing`, only the writer may use `spare` and `write_result`. */
    struct printout *spare;
    struct run_result write_result;
    bool writing;
};

static void free_output(struct output *output) {
    spool_close(&output->spool);
    free(output->entries);
    free(output->printout);
    free(output->spare);
    free(output);
}

struct output *output_new(const struct options *options, struct output_hooks hooks) {
    struct output *output = malloc(sizeof *output);
    if (!output)
        return NULL;
    *output = (struct output){.options = options, .hooks = hooks};
    output->entries = calloc(options->urls.count, sizeof *output->entries);
    output->printout = printout_new(options);
    output->spare = hooks.start_write ? printout_new(options) : NULL;
    if (!output->entries || !output->printout || (hooks.start_write && !output->spare)) {
        free_output(output);
        return NULL;
    }
    if (!options->summary && options->urls.count > 1)
        spool_open(&output->spool); /* before the sockets have used every descriptor */
    return output;
}

/* ---- Writing ---- */

static void written(void *arg) {
    struct output *output = arg;
    output->writing = false;
    output->result = output->write_result;
    output->hooks.written(output->hooks.written_arg);
}

/* During a write in the background, the other printout is filled. */
static void write_printout(struct output *output) {
    struct printout *filled = output->printout;
    if (output->writing || printout_is_empty(filled))
        return;
    output->write_result = output->result;
    output->writing = output->hooks.start_write &&
                      output->hooks.start_write(filled, &output->write_result, written, output);
    if (output->writing) {
        output->printout = output->spare;
        output->spare = filled;
    } else {
        printout_write(filled, &output->result);
    }
}

void output_say(struct output *output, size_t index, const char *text) {
    printout_say(output->printout, index, text, 0);
    write_printout(output);
}

/* ---- From the transfers ---- */

/* The URL whose turn it is may not be in flight, because it is waiting for a descriptor. The others
 * must then go on even if the spool is full, or they would all wait for each other. */
static bool later_urls_have_room(const struct output *output) {
    const struct entry *entry = &output->entries[output->turn];
    return !spool_is_full(&output->spool) || (!entry->transfer && !entry->ended);
}

bool output_has_room(struct transfer *transfer) {
    const struct output *output = transfer->arg;
    if (output->options->summary) /* no bytes are printed */
        return true;
    if (transfer->outcome.index != output->turn)
        return later_urls_have_room(output);
    return output->entries[output->turn].waiting.count == 0 && !printout_is_full(output->printout);
}

/* A body that is received straight into the printout need not be copied. With --include, adding a
 * line of the head could overwrite bytes that are not yet parsed. */
char *output_space(const struct transfer *transfer) {
    const struct output *output = transfer->arg;
    const struct options *options = output->options;
    bool direct = transfer->outcome.index == output->turn && !options->include && !options->summary;
    return direct ? printout_end(output->printout) : NULL;
}

static struct failure spool_failure(int error) {
    return (struct failure){STATUS_OUTPUT, "cannot read the temporary file in TMPDIR", error};
}

void output_add_bytes(struct transfer *transfer, const char *bytes, size_t size) {
    struct output *output = transfer->arg;
    size_t index = transfer->outcome.index;
    struct entry *entry = &output->entries[index];
    if (entry->read_error)
        transfer_record(transfer, spool_failure(entry->read_error));
    else if (index == output->turn)
        printout_add(output->printout, index, bytes, size);
    else if (spool_append(&output->spool, &entry->waiting, bytes, size) < 0)
        transfer_record(transfer, (struct failure){STATUS_NO_MEMORY, "out of memory", 0});
    if (spool_is_full(&output->spool))
        output->spool_was_full = true;
}

void output_flush(struct transfer *transfer) {
    struct output *output = transfer->arg;
    write_printout(output);
    if (output->result.output_failed)
        transfer_fail(transfer, STATUS_INTERRUPTED, 0);
}

void output_begin(struct output *output, struct transfer *transfer) {
    size_t index = transfer->outcome.index;
    output->entries[index].transfer = transfer;
    if (!output->hooks.log && output->count <= index)
        output->count = index + 1;
}

void output_end(struct output *output, struct transfer *transfer, bool will_retry) {
    size_t index = transfer->outcome.index;
    output->entries[index].transfer = NULL;
    if (will_retry)
        return;
    struct entry *entry = &output->entries[output->hooks.log ? output->count++ : index];
    entry->outcome = transfer->outcome;
    entry->ended = true;
}

/* ---- Taking turns ---- */

/* Moves one piece to the printout: a block from the spool, or the report of a URL that has ended.
 * Returns false if there is none to move. */
static bool add_next_piece(struct output *output) {
    if (output->turn == output->count || output->result.output_failed)
        return false;
    struct entry *entry = &output->entries[output->turn];
    if (entry->waiting.count > 0) {
        char *end = printout_end(output->printout);
        ssize_t size = spool_pop(&output->spool, &entry->waiting, end);
        if (size < 0)
            entry->read_error = errno;
        if (!entry->read_error)
            printout_add(output->printout, output->turn, end, (size_t)size);
        return true;
    }
    if (!entry->ended)
        return false;
    if (entry->read_error)
        entry->outcome.failure = spool_failure(entry->read_error);
    if (output->hooks.log)
        output->hooks.log(output->printout, &entry->outcome, output->hooks.log_arg);
    else
        printout_report(output->printout, &entry->outcome);
    output->turn++;
    return true;
}

static void resume_if_room(struct output *output, size_t index) {
    struct transfer *transfer = output->entries[index].transfer;
    if (transfer && transfer->paused && transfer_may_read(transfer))
        output->hooks.resume(transfer);
}

void output_advance(struct output *output) {
    do {
        if (printout_is_full(output->printout))
            write_printout(output);
    } while (!printout_is_full(output->printout) && add_next_piece(output));
    write_printout(output);

    if (output->turn == output->count)
        return;
    resume_if_room(output, output->turn);
    if (output->spool_was_full && later_urls_have_room(output)) {
        output->spool_was_full = spool_is_full(&output->spool);
        for (size_t i = output->turn + 1; i < output->count; i++)
            resume_if_room(output, i);
    }
}

bool output_wants_urls(const struct output *output) {
    return !output->result.output_failed && !spool_is_full(&output->spool);
}

bool output_is_done(const struct output *output) {
    return !output->writing &&
           (output->turn == output->options->urls.count || output->result.output_failed);
}

struct run_result output_close(struct output *output) {
    struct run_result result = output->writing ? output->write_result : output->result;
    while (output->turn < output->count && !result.output_failed) {
        if (printout_is_full(output->printout))
            printout_write(output->printout, &result);
        else if (!add_next_piece(output))
            output->turn++; /* this URL was waiting to be tried again, and has nothing to print */
    }
    printout_write(output->printout, &result);
    free_output(output);
    return result;
}
